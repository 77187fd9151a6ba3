// Paper is read long after it was printed, and nothing on it unfolds. So ages become dates, and long lists open.

let openedForPaper = [];

addEventListener("beforeprint", () => {
  for (const time of document.querySelectorAll("time.age")) time.textContent = time.title;
  openedForPaper = [...document.querySelectorAll("details.more:not([open])")];
  for (const details of openedForPaper) details.open = true;
});

addEventListener("afterprint", () => {
  for (const details of openedForPaper) details.open = false;
  showAges();
});
