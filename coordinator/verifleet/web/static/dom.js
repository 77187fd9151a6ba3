// Changing the document without disturbing its reader: what stays keeps its focus, selection and scroll.

const byId = (id) => document.getElementById(id);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function update(element, properties) {
  for (const [name, value] of Object.entries(properties)) if (element[name] !== value) element[name] = value;
  return element;
}

function arrange(parent, children) {
  const staying = new Set(children);
  for (const child of [...parent.children]) if (!staying.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

// Makes `node` like `model`, which is used up. What the reader has folded or unfolded stays so.
function morph(node, model) {
  if (node.nodeName !== model.nodeName) return node.replaceWith(model);
  if (node.nodeType !== Node.ELEMENT_NODE) return update(node, { data: model.data });
  if (node.matches("time.age") && node.dateTime === model.dateTime) return;
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === "open" || name === "tabindex" || value === node.getAttribute(name)) continue;
    value === null ? node.removeAttribute(name) : node.setAttribute(name, value);
  }
  morphChildren(node, model);
}

function morphChildren(node, model) {
  const [old, wanted] = [[...node.childNodes], [...model.childNodes]];
  wanted.forEach((child, index) => (old[index] ? morph(old[index], child) : node.append(child)));
  for (const child of old.slice(wanted.length)) child.remove();
}
