// The embedded report, with the indexes and counts that the sections share.

const SEVERITIES = ["error", "warning", "note"];

const report = JSON.parse(getElement("content").textContent);
const { findings, causes } = report;
const skills = report.skills.filter((skill) => !skill.isManifest);
const manifests = report.skills.filter((skill) => skill.isManifest);
const skillsByKey = new Map();
const causesById = new Map(causes.map((cause) => [cause.id, cause]));

function groupBy(items, getKey) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(getKey(item))) groups.set(getKey(item), []);
    groups.get(getKey(item)).push(item);
  }
  return groups;
}

const sumCounts = (counts) => counts.reduce((total, count) => total + count, 0);
const countBySeverity = (group) => SEVERITIES.map((severity) => group.filter((finding) => finding.severity === severity).length);
const compareCounts = (a, b) => b.counts[0] - a.counts[0] || b.counts[1] - a.counts[1];
const splitWords = (query) => query.toLowerCase().split(/\s+/).filter(Boolean);
const stripSkillPath = (skill, path) => (skill && path.startsWith(`${skill.path}/`) ? path.slice(skill.path.length + 1) : path);

function indexReport() {
  findings.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
  for (const finding of findings) finding.skill = report.skills[finding.skill];
  const findingsBySkill = groupBy(findings, (finding) => finding.skill);
  report.skills.forEach((skill, index) => {
    // The key identifies the skill in the URL. Two paths can be equal after escaping.
    skill.key = skillsByKey.has(skill.path) ? `${skill.path}~${index}` : skill.path;
    skill.label = skill.path;
    skill.counts = countBySeverity(findingsBySkill.get(skill) ?? []);
    skillsByKey.set(skill.key, skill);
  });
  // A skill's label is its directory name, unless several skills have that directory name.
  for (const [directoryName, group] of groupBy(skills, (skill) => skill.path.split("/").pop())) {
    if (group.length === 1) group[0].label = (/^\.*$/.test(directoryName) && group[0].name) || directoryName;
  }
  for (const [id, group] of groupBy(findings, (finding) => finding.cause)) causesById.get(id).findings = group;
}
