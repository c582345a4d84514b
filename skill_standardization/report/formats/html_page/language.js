// Translation. html_texts.py extracts the double-quoted literals that `translate` and `pluralize` receive.

const LANGUAGE = document.documentElement.lang;
const translations = new Map(Object.entries(report.translations ?? {}));
const numberFormat = new Intl.NumberFormat(LANGUAGE);
const formatNumber = (count) => numberFormat.format(count);

/** Translate `template` and substitute `parameters`. Return a string, or an array of children if a parameter has elements. */
function translate(template, parameters = {}) {
  const formatValue = (value) => (typeof value === "number" ? formatNumber(value) : value);
  const parts = (translations.get(template) ?? template).split(/\{(\w+)\}/).map((part, index) => (index % 2 ? formatValue(parameters[part]) : part));
  return parts.every((part) => typeof part === "string") ? parts.join("") : parts;
}

/** Translate the template that agrees with `count`, which is also one of its parameters. */
const pluralize = (singular, plural, count, parameters) => translate(count === 1 ? singular : plural, { count, ...parameters });

const joinWithAnd = (texts) => (texts.length ? texts.reduce((first, second) => translate("{first} and {second}", { first, second })) : "");
const joinWithOr = (texts) => new Intl.ListFormat(LANGUAGE === "en" ? "en-GB" : LANGUAGE, { type: "disjunction" }).format(texts);
const formatSkillCount = (count) => pluralize("{count} skill", "{count} skills", count);

function formatSeverityCount(severity, count) {
  if (severity === "error") return pluralize("{count} error", "{count} errors", count);
  if (severity === "warning") return pluralize("{count} warning", "{count} warnings", count);
  return pluralize("{count} note", "{count} notes", count);
}

/** Translate the constant markup. This must precede rendering, which adds text from the skills. */
function translateMarkup() {
  for (const element of document.body.querySelectorAll(":not(script, noscript)")) {
    for (const node of element.childNodes) {
      if (node.nodeType === Node.TEXT_NODE) node.data = node.data.replace(/\S(.*\S)?/s, (text) => translate(text));
    }
    for (const name of ["aria-label", "placeholder"]) {
      if (element.hasAttribute(name)) element.setAttribute(name, translate(element.getAttribute(name)));
    }
  }
}
