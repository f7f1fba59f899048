// Text from tasks, vendors, models and the page's address reaches the page as text nodes alone.

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

const optional = (tag, className, text) => text && element(tag, className, text);

function optionText(selectId, value) {
  return [...byId(selectId).options].find((option) => option.value === value).text;
}

// A disabled button would lose the keyboard's focus, so it is only marked as such.
function onPress(id, action) {
  byId(id).addEventListener("click", () => {
    if (byId(id).ariaDisabled !== "true") action();
  });
}

function scoreView(score) {
  let mark;
  if (score === null) mark = element("span", "mark none", "–");
  else if (score === 0) mark = element("span", "mark lost", "✕");
  else if (score === 1) mark = element("span", "mark won", "✓");
  else mark = element("span", "mark part", `${Math.round(score * 100)}`);
  mark.role = "img";
  mark.ariaLabel = score === null ? "No score" : `${Math.round(score * 100)}%`;
  return mark;
}
