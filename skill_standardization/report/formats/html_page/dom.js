// Element builders and text formatting.

const LIST_BATCH_SIZE = 50;
const CODE_SPAN = /(?<!`)`([^`\s](?:[^`]*[^`\s])?)`(?!`)/;

const getElement = (id) => document.getElementById(id);
const capitalize = (text) => text[0].toUpperCase() + text.slice(1);

/** Replace the children of `element`. A string in `children` becomes a text node, and a falsy value is omitted. */
function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Create an element from `selector` ("tag.class"). */
function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return setChildren(element, children);
}

/** Split `text` into strings and a <code> element for each code span. An unmatched backtick stays text. */
const renderCodeSpans = (text) => text.split(CODE_SPAN).map((part, index) => (index % 2 ? createElement("code", part) : part));

function appendOption(parent, label, value) {
  parent.appendChild(createElement("option", label)).value = value;
}

/** Create a stacked bar with one segment for each of `counts`, whose full width represents `maxCount`. */
function createBar(colorClasses, counts, maxCount) {
  const segments = counts.map((count, index) => {
    const segment = createElement(`span.${colorClasses[index]}`);
    segment.style.width = `${(100 * count) / maxCount}%`;
    return count && segment;
  });
  return createElement("span.bar", segments);
}

/** Append `items` to `parent` in batches of `batchSize`, and return the button that appends the next batch. */
function appendInBatches(parent, items, createItem, batchSize = LIST_BATCH_SIZE) {
  const moreButton = createElement("button.more");
  function appendBatch() {
    const elements = items.slice(parent.children.length, parent.children.length + batchSize).map(createItem);
    parent.append(...elements);
    moreButton.textContent = translate("Show more ({count} left)", { count: items.length - parent.children.length });
    moreButton.hidden = parent.children.length >= items.length;
    batchSize = LIST_BATCH_SIZE;
    return elements[0];
  }
  moreButton.addEventListener("click", () => Object.assign(appendBatch(), { tabIndex: -1 }).focus());
  appendBatch();
  return moreButton;
}

function createLongList(items, renderItem) {
  const list = createElement("ul");
  return createElement("div", list, appendInBatches(list, items, (item) => createElement("li", renderItem(item))));
}

/** Create a <details> element that renders `items` when it is first opened. */
function createDisclosure(label, items, renderItem) {
  const summary = createElement("summary", label);
  const details = createElement("details", summary);
  summary.addEventListener("click", () => details.append(createLongList(items, renderItem)), { once: true });
  return details;
}

/** Create a table. `createCells` returns the cells of one of `items`; on a narrow screen each shows its heading. */
function createTable(headings, items, createCells, batchSize) {
  const body = createElement("tbody");
  const createRow = (item) => {
    const cells = createCells(item);
    cells.forEach((cell, index) => (cell.dataset.heading = headings[index]));
    return createElement("tr", cells);
  };
  const moreButton = appendInBatches(body, items, createRow, batchSize);
  const isNumeric = (index) => body.rows[0]?.cells[index].matches(".number");
  const head = createElement("tr", headings.map((text, index) => createElement(isNumeric(index) ? "th.number" : "th", text)));
  return createElement("div.panel.table", createElement("table", createElement("thead", head), body), moreButton);
}

const createCountCell = (count, colorClass) =>
  createElement(`td.number${!count ? ".muted" : colorClass ? `.toned.${colorClass}` : ""}`, formatNumber(count));
