// The filters and the paginated list of findings.

const PAGE_SIZE = 25;
const FILTER_IDS = ["cause", "rule", "skill", "fix", "search"];

let pageNumber = 1;

function createSourceLine([line, before, inside, after]) {
  const isFindingLine = inside !== undefined;
  const text = createElement("span", before, isFindingLine && createElement("mark", inside), after);
  return createElement(isFindingLine ? "div.own" : "div", createElement("span.number", `${line}`), text);
}

function createFindingCard(finding) {
  const label = createElement("p", createElement("span.toned", translate(finding.severity)), " ", createElement("code", finding.check));
  const permalink = createViewLink("a.permalink", { finding: finding.id }, createElement("code", finding.id));
  permalink.title = translate("Link to this finding");
  const command = report.fixCommands[finding.fix];
  return createElement(
    `article.panel.${finding.severity}`,
    createElement("div.heading", label, permalink),
    createElement("h3", renderCodeSpans(finding.message)),
    createElement("code.muted", finding.location),
    finding.source.length && createElement("div.source", finding.source.map(createSourceLine)),
    finding.lapsedReason && createElement("p", createElement("b", translate("The waiver expired because the content changed. Its reason was:"), " "), finding.lapsedReason),
    createElement("p", createElement("b", translate("Fix:"), " "), renderCodeSpans(finding.guidance), command && [" ", translate("Or run {command}.", { command: createElement("code", command) })]),
  );
}

function getSearchText(finding) {
  if (!finding.searchText) {
    const { id, cause, check, location, message, guidance, lapsedReason, source } = finding;
    const line = source.find((segments) => segments.length > 2)?.slice(1).join("");
    // A message matches both as displayed and as the other formats print it.
    finding.searchText = [id, cause, check, location, message, message.replaceAll("`", ""), guidance, lapsedReason, line].join("\n").toLowerCase();
  }
  return finding.searchText;
}

/** Return the findings that match every filter except the severities. */
function filterFindings() {
  const { cause, rule, skill, fix } = state;
  const words = splitWords(state.search);
  const fixes = splitWords(fix);
  return findings.filter(
    (finding) =>
      (!state.finding || finding.id === state.finding) &&
      (!cause || finding.cause === cause) &&
      (!rule || [report.rules[finding.rule].layer, finding.rule, finding.check].includes(rule)) &&
      (!skill || finding.skill?.key === skill) &&
      (!fix || fixes.includes(finding.fix)) &&
      words.every((word) => getSearchText(finding).includes(word)),
  );
}

/** Return the explanation of an empty or partial list. `hiddenFindings` fail only the severity filter. */
function createFilterHint(matchCount, hiddenFindings) {
  const skill = skillsByKey.get(state.skill);
  const resetLink = createViewLink("a", { section: "findings" }, translate("Reset the filters"));
  if (state.skill && !skill) return [translate("This report has no such skill."), " ", resetLink];
  if (state.cause && !causesById.has(state.cause)) return [translate("This report has no such cause."), " ", resetLink];
  if (state.finding) return [matchCount ? translate("This view links to one finding.") : translate("This report has no such finding."), " ", resetLink];
  if (skill && !sumCounts(skill.counts)) return translate("{skill} was audited, and has no findings.", { skill: skill.label });
  const hiddenCounts = countBySeverity(hiddenFindings).flatMap((count, index) => (count ? formatSeverityCount(SEVERITIES[index], count) : []));
  const hiddenCount = hiddenFindings.length;
  const showLink = createViewLink("a", { ...state, severity: SEVERITIES.join(" "), page: "1", section: "findings" }, pluralize("Show it", "Show them", hiddenCount));
  return hiddenCount && [pluralize("{findings} is hidden.", "{findings} are hidden.", hiddenCount, { findings: joinWithAnd(hiddenCounts) }), " ", showLink];
}

function renderFindings() {
  const severities = splitWords(state.severity);
  for (const id of FILTER_IDS) if (getElement(id).value !== state[id]) getElement(id).value = state[id];
  for (const severity of SEVERITIES) getElement(severity).checked = severities.includes(severity);
  const groups = groupBy(filterFindings(), (finding) => Boolean(state.finding) || severities.includes(finding.severity));
  const matches = groups.get(true) ?? [];
  const pageCount = Math.ceil(matches.length / PAGE_SIZE);
  pageNumber = Math.max(1, Math.min(parseInt(state.page, 10) || 1, pageCount));
  setChildren(getElement("list"), matches.slice((pageNumber - 1) * PAGE_SIZE, pageNumber * PAGE_SIZE).map(createFindingCard));
  const countText = pluralize("{matches} of {count} finding", "{matches} of {count} findings", findings.length, { matches: matches.length });
  getElement("count").textContent = findings.length ? countText : translate("Nothing found.");
  setChildren(getElement("hint"), createFilterHint(matches.length, groups.get(false) ?? []));
  getElement("page").textContent = translate("Page {page} of {count}", { page: pageNumber, count: pageCount });
  getElement("pager").hidden = pageCount < 2;
  getElement("previous").disabled = pageNumber === 1;
  getElement("next").disabled = pageNumber >= pageCount;
}

function appendFilterOptions() {
  for (const { id, findings, severity, title } of causes) {
    appendOption(getElement("cause"), `${formatSeverityCount(severity, findings.length)}: ${title.split(CODE_SPAN).join("")}`, id);
  }
  for (const { label, key } of report.skills) appendOption(getElement("skill"), label, key);
  const checksByRule = groupBy([...new Map(findings.map(({ check, rule }) => [check, rule]))].sort(), ([, rule]) => rule);
  for (const [layer, title] of Object.entries(report.layers)) {
    const rules = [...checksByRule.keys()].filter((rule) => report.rules[rule].layer === layer).sort();
    if (rules.length) appendOption(getElement("rule"), `${layer} ${title}`, layer);
    for (const rule of rules) {
      appendOption(getElement("rule"), `\u2003${rule} ${report.rules[rule].title}`, rule);
      for (const [check] of checksByRule.get(rule)) appendOption(getElement("rule"), `\u2003\u2003${check}`, check);
    }
  }
}

/** Call `onChange(control, historyMethod)` when a control of `form` changes. Typing one query adds one history entry. */
function addFilterListeners(form, onChange) {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => target.type === "search" && onChange(target, state[target.id] ? "replaceState" : "pushState"));
  // A search box also fires "change" on blur, which must not replace the element that is being clicked.
  form.addEventListener("change", ({ target }) => target.type !== "search" && onChange(target, "pushState"));
}

function initializeFindings() {
  appendFilterOptions();
  addFilterListeners(getElement("filters"), ({ id, type, value }, historyMethod) => {
    const severities = new Set(SEVERITIES.filter((severity) => getElement(severity).checked));
    if (id === "cause" && value) severities.add(causesById.get(value).severity);
    const changes = type === "checkbox" ? {} : { [id]: value };
    updateState({ ...changes, severity: [...severities].join(" "), finding: "", page: "1", section: "" }, historyMethod);
  });
  getElement("clear").addEventListener("click", () => updateState({ ...DEFAULT_STATE, severity: SEVERITIES.join(" ") }));
  for (const [id, step] of [["previous", -1], ["next", 1]]) {
    getElement(id).addEventListener("click", () => {
      updateState({ page: `${pageNumber + step}`, section: "" });
      focusSection();
    });
  }
}
