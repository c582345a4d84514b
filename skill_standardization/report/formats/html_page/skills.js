// The searchable list of every audited skill and manifest.

const INITIAL_ROW_COUNTS = { skill: 10, manifest: 3 };
const VERDICT_TEXTS = { fail: translate("has errors"), warn: translate("has warnings"), pass: translate("passes") };
const VERDICT_OPTIONS = { fail: translate("With errors"), warn: translate("With warnings"), pass: translate("Passing") };

function createSkillCells(skill) {
  return [
    createElement("th", Object.assign(createSkillLink(skill), { title: skill.path })),
    createElement("td", createElement(`span.toned.${skill.verdict}`, VERDICT_TEXTS[skill.verdict])),
    createElement(skill.role === "installed" ? "td.muted" : "td", translate(skill.role)),
    ...skill.counts.map((count, index) => createCountCell(count, SEVERITIES[index])),
  ];
}

function renderSkills() {
  for (const id of ["name", "verdict"]) if (getElement(id).value !== state[id]) getElement(id).value = state[id];
  const words = splitWords(state.name);
  const isMatch = ({ path, name, role, verdict }) =>
    (!state.verdict || verdict === state.verdict) && words.every((word) => [path, name, role, translate(role)].join("\n").toLowerCase().includes(word));
  const countTexts = [];
  for (const [noun, group, heading, formatCount] of [
    ["skill", skills, translate("Skill"), (matches) => pluralize("{matches} of {count} skill", "{matches} of {count} skills", skills.length, { matches })],
    ["manifest", manifests, translate("Manifest"), (matches) => pluralize("{matches} of {count} manifest", "{matches} of {count} manifests", manifests.length, { matches })],
  ]) {
    const matches = group.filter(isMatch);
    const headings = [heading, translate("Verdict"), translate("Role"), translate("Errors"), translate("Warnings"), translate("Notes")];
    setChildren(getElement(`${noun}-table`), matches.length && createTable(headings, matches, createSkillCells, INITIAL_ROW_COUNTS[noun]));
    if (group.length || noun === "skill") countTexts.push(formatCount(matches.length));
  }
  getElement("skill-count").textContent = countTexts.join(", ");
}

function initializeSkills() {
  skills.sort((a, b) => a.label.localeCompare(b.label, "en"));
  manifests.sort(compareCounts); // the chart of the worst skills omits them
  for (const [verdict, label] of Object.entries(VERDICT_OPTIONS)) appendOption(getElement("verdict"), label, verdict);
  addFilterListeners(getElement("skill-filters"), ({ id, value }, historyMethod) => updateState({ [id]: value, section: "skills" }, historyMethod));
  getElement("role-hint").hidden = report.skills.every((skill) => skill.role === "installed");
}
