// Ages are worked out when they are read, because a file may be opened long after it was written.

function showAges() {
  for (const time of document.querySelectorAll("time.age")) {
    const seconds = (Date.now() - Date.parse(time.dateTime)) / 1000;
    const units = [["day", 86400, 2], ["hour", 3600, 2], ["minute", 60, 1]];
    const [unit, length] = units.find(([, length, least]) => seconds >= least * length) ?? [];
    const words = unit ? `${counted(Math.floor(seconds / length), unit)} ago` : "just now";
    if (time.textContent !== words) time.textContent = words;
    time.classList.toggle("stale", seconds >= time.dataset.warns);
  }
}

function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

showAges();
setInterval(showAges, 30_000);
