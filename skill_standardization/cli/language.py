"""The `--lang` option, which every command has."""

import click

from skill_standardization.core.language import LANGUAGE_VARIABLE, LANGUAGES, get_locale_language, set_language

_MACHINE_FORMATS = "concise", "json", "sarif", "github", "gitlab"


def _choose_language(context: click.Context, parameter: click.Parameter, language: str | None) -> None:
    """Click processes this option last unless it is given, so the format is known when the locale decides."""
    if language:
        set_language(language)
    else:
        is_for_machines = context.params.get("format") in _MACHINE_FORMATS
        set_language("en" if is_for_machines else get_locale_language(), is_default=True)


def add_language_option(command: click.Command) -> click.Command:
    if not any(parameter.name == "lang" for parameter in command.params):
        option = click.Option(
            ["--lang"],
            type=click.Choice(LANGUAGES),
            envvar=LANGUAGE_VARIABLE,
            callback=_choose_language,
            expose_value=False,
            help="The language of messages and reports.  [default: from the locale; en for JSON, concise and CI]",
        )
        command.params.append(option)
    return command
