// Startup and navigation.

let renderedState = {};

/** Set the state to `nextState`, and render the sections whose keys changed. The others keep their open disclosures. */
function renderState(nextState) {
  state = nextState;
  const hasChanged = (...keys) => keys.some((key) => state[key] !== renderedState[key]);
  if (hasChanged(...FILTER_IDS, "severity", "finding", "page")) renderFindings();
  if (hasChanged("name", "verdict")) renderSkills();
  if (hasChanged("skill")) renderTables();
  for (const link of document.querySelectorAll("header nav a")) link.href = formatFragment({ ...state, section: link.dataset.section });
  renderedState = state;
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  updateState(parseFragment(link.hash));
  focusSection();
});
addEventListener("popstate", () => renderState(parseFragment(location.hash)));

translateMarkup();
indexReport();
renderTitle();
renderVerdict();
renderCauses();
renderCharts();
initializeSkills();
initializeFindings();
renderLists();
renderState(parseFragment(location.hash));
// After a reload or a history traversal, the browser restores the scroll position.
if (location.hash && performance.getEntriesByType("navigation")[0]?.type === "navigate") focusSection();
