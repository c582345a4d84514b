// Hosts and capabilities, which follow the skill filter, and the lists of unused waivers and unchecked paths.

const HOST_VERDICT_LABELS = { loads: translate("loads"), degraded: translate("degraded"), skipped: translate("skipped"), unknown: translate("unknown") };
const HOST_VERDICTS = Object.keys(HOST_VERDICT_LABELS);

const createDetailCell = (content) => createElement("td.detail", content);
const createVerdictLabel = (verdict) => createElement(`span.toned.${verdict}`, HOST_VERDICT_LABELS[verdict]);
const getHostResult = (skill, host) => ({ skill, verdict: "unknown", reasons: [], ...skill.hosts?.find((row) => row.host === host) });
const renderReasons = (reasons) => renderCodeSpans(reasons.join("; "));

/** Explain why some of `selectedSkills` pass the audit although a host skips them. */
function createHostExplanation(selectedSkills) {
  const skipped = selectedSkills
    .filter((skill) => skill.verdict === "pass")
    .flatMap((skill) => (skill.hosts ?? []).filter((row) => row.verdict === "skipped").map((row) => ({ skill, ...row })));
  if (!skipped.length) return null;
  const skillCount = new Set(skipped.map((row) => row.skill)).size;
  const hosts = [...new Set(skipped.map((row) => row.host))];
  const titles = joinWithOr(hosts.map((host) => report.hosts[host]));
  const [[reason]] = [...groupBy(skipped.flatMap((row) => row.reasons), (text) => text)].sort((a, b) => b[1].length - a[1].length);
  const headline = pluralize("{count} skill passes the audit, but is skipped by {hosts}.", "{count} skills pass the audit, but are skipped by {hosts}.", skillCount, { hosts: titles });
  const explanation = translate(
    "The most frequent reason: {reason}. A restriction that only some hosts enforce can be a note unless the audit targets such a host, and this table also disregards roles, waivers and disabled checks. To target them, audit with `{options}`.",
    { reason, options: hosts.map((host) => `--host ${host}`).join(" ") },
  );
  return createElement("p.panel.explanation", createElement("b", headline), " ", renderCodeSpans(explanation));
}

function createHostSummaryTable() {
  return createTable([translate("Host"), ...Object.values(HOST_VERDICT_LABELS).map(capitalize), translate("Affected skills")], Object.entries(report.hosts), ([host, title]) => {
    const groups = groupBy(skills.map((skill) => getHostResult(skill, host)), (result) => result.verdict);
    const affected = ["skipped", "degraded", "unknown"].flatMap((verdict) => groups.get(verdict) ?? []);
    const passingCount = affected.filter(({ skill }) => skill.verdict === "pass").length;
    const label = passingCount
      ? pluralize("{count} skill ({passing} passing the audit)", "{count} skills ({passing} passing the audit)", affected.length, { passing: passingCount })
      : formatSkillCount(affected.length);
    const renderItem = ({ skill, verdict, reasons }) => [createVerdictLabel(verdict), " ", createSkillLink(skill), createElement("p.muted", renderReasons(reasons))];
    return [
      createElement("th", capitalize(title)),
      ...HOST_VERDICTS.map((verdict) => createCountCell(groups.get(verdict)?.length ?? 0, verdict !== "loads" && verdict)),
      createDetailCell(affected.length && createDisclosure(label, affected, renderItem)),
    ];
  });
}

function createSkillHostTable(skill) {
  return createTable([translate("Host"), translate("Result"), translate("Reason")], Object.entries(report.hosts), ([host, title]) => {
    const { verdict, reasons } = getHostResult(skill, host);
    return [createElement("th", capitalize(title)), createElement("td.result", createVerdictLabel(verdict)), createDetailCell(renderReasons(reasons))];
  });
}

const listEvidence = (skill, category) => (skill.evidence ?? []).filter((item) => item.category === category);
const createCategoryCell = (category) => createElement("th", translate(capitalize(category).replaceAll("_", " ")));

function createEvidenceDisclosure(label, skill, category) {
  const declared = skill.declared[category] ?? null;
  const declaration = declared !== null && createElement(declared ? "span.muted" : "span.toned.error", " ", translate("declared {value}", { value: String(declared) }));
  const renderItem = ({ path, line, what }) =>
    [createElement("code.muted", stripSkillPath(skill, path) + (line ? `:${line}` : "")), " ", createElement("code", what)];
  return createDisclosure([label, declaration], listEvidence(skill, category), renderItem);
}

/** List the files that the scan could not read in `selectedSkills`. */
function createUnreadExplanation(selectedSkills) {
  const unscannedSkills = selectedSkills.filter((skill) => skill.unread);
  const count = unscannedSkills.length;
  const paths = unscannedSkills.flatMap((skill) => (skill.unread.length ? skill.unread : skill.path));
  return count && createElement(
    "div.panel.explanation",
    createElement("b", pluralize("{count} skill has code that the scan could not read.", "{count} skills have code that the scan could not read.", count)),
    " ",
    translate("A capability that was not detected there is unknown, not absent."),
    createDisclosure(pluralize("{count} path", "{count} paths", paths.length), paths, (path) => createElement("code", path)),
  );
}

function createCapabilitySummaryTable() {
  return createTable([translate("Capability"), translate("Detected"), translate("Unknown"), translate("Not detected"), translate("Evidence")], report.capabilities, (category) => {
    const capableSkills = skills.filter((skill) => listEvidence(skill, category).length);
    const unknownCount = skills.filter((skill) => skill.unread && !listEvidence(skill, category).length).length;
    const evidenceCount = sumCounts(capableSkills.map((skill) => listEvidence(skill, category).length));
    const label = pluralize("{count} occurrence in {skills}", "{count} occurrences in {skills}", evidenceCount, { skills: formatSkillCount(capableSkills.length) });
    const renderItem = (skill) => createEvidenceDisclosure(`${skill.label} (${formatNumber(listEvidence(skill, category).length)})`, skill, category);
    return [
      createCategoryCell(category),
      createCountCell(capableSkills.length),
      createCountCell(unknownCount, "unknown"),
      createCountCell(skills.length - capableSkills.length - unknownCount),
      createDetailCell(evidenceCount && createDisclosure(label, capableSkills, renderItem)),
    ];
  });
}

function createSkillCapabilityTable(skill) {
  return createTable([translate("Capability"), translate("Result"), translate("Evidence")], report.capabilities, (category) => {
    const count = listEvidence(skill, category).length;
    const result = count ? createElement("b", translate("detected")) : skill.unread ? createVerdictLabel("unknown") : createElement("span.muted", translate("not detected"));
    const evidence = count && createEvidenceDisclosure(pluralize("{count} occurrence", "{count} occurrences", count), skill, category);
    return [createCategoryCell(category), createElement("td.result", result), createDetailCell(evidence)];
  });
}

function renderTables() {
  const skill = skillsByKey.get(state.skill);
  const selectedSkills = skill ? [skill] : skills;
  for (const [section, createExplanation, createSummaryTable, createSkillTable] of [
    ["hosts", createHostExplanation, createHostSummaryTable, createSkillHostTable],
    ["capabilities", createUnreadExplanation, createCapabilitySummaryTable, createSkillCapabilityTable],
  ]) {
    const caption = skill && createElement("p.caption", translate("Only {skill}.", { skill: createElement("b", skill.label) }), " ", createViewLink("a", { section }, translate("Show all skills")));
    const content = selectedSkills.some(({ hosts }) => hosts)
      ? [createExplanation(selectedSkills), skill ? createSkillTable(skill) : createSummaryTable()]
      : createElement("p.panel.muted", skill?.isManifest ? translate("Not collected for a manifest.") : translate("Not collected in this run."));
    setChildren(getElement(`${section}-content`), caption, content);
  }
}

function renderLists() {
  const reasons = [...groupBy(report.notChecked, ([, reason]) => reason)];
  const renderReason = ([reason, group]) =>
    createDisclosure([renderCodeSpans(reason), ` (${formatNumber(group.length)})`], group, ([path]) => createElement("code", path));
  for (const [id, items, renderItem] of [["waivers", report.unusedWaivers, renderCodeSpans], ["not-checked", reasons, renderReason]]) {
    const restriction = id === "not-checked" && report.isRestricted && createElement("p", renderCodeSpans(report.scope[0]));
    const content = [restriction, items.length && createLongList(items, renderItem)];
    getElement(id).append(content.some(Boolean) ? createElement("div.panel", content) : createElement("p.muted", translate("None.")));
  }
}
