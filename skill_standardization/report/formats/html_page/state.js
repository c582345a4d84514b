// The view state. The URL fragment stores it, so that a reload, the history and a shared link restore the view.

const DEFAULT_STATE = {
  cause: "", rule: "", skill: "", fix: "", search: "", finding: "", page: "1",
  severity: SEVERITIES.slice(0, report.notes ? 3 : 2).join(" "),
  verdict: "", name: "", section: "",
};
let state = DEFAULT_STATE;

function parseFragment(fragment) {
  const parameters = new URLSearchParams(fragment.slice(1));
  return Object.fromEntries(Object.entries(DEFAULT_STATE).map(([key, value]) => [key, parameters.get(key) ?? value]));
}

function formatFragment(values) {
  const entries = Object.keys(DEFAULT_STATE).map((key) => [key, values[key] ?? DEFAULT_STATE[key]]);
  return `#${new URLSearchParams(entries.filter(([key, value]) => value !== DEFAULT_STATE[key]))}`.replaceAll("%2F", "/");
}

/** Create a link to the view that has `values`, and the default for every other key. */
const createViewLink = (selector, values, ...children) =>
  Object.assign(createElement(selector, children), { href: formatFragment(values) });

const createSkillLink = (skill) => createViewLink("a", { skill: skill.key }, skill.label);

/** Apply `changes` and render. `historyMethod` is "pushState" or "replaceState". */
function updateState(changes, historyMethod = "pushState") {
  renderState({ ...state, ...changes });
  const fragment = formatFragment(state);
  if (fragment !== (location.hash || "#")) history[historyMethod](null, "", fragment);
}

/** Scroll to the section that the state refers to, and move the keyboard focus there. */
function focusSection() {
  const section = [...document.querySelectorAll("main > section[id]")].find(({ id }) => id === state.section) ?? getElement("findings");
  (section.id === "findings" ? getElement("count") : section).focus({ preventScroll: true });
  section.scrollIntoView();
}
