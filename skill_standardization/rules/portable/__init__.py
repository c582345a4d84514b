"""Checks for defects in any skill. A module is named after its rule."""

# The modules that declare checks, in the order in which the checks run.
MODULE_NAMES = """
r01_fields r01_files r01_frontmatter r01_manifests r02_name r02_plugins r04_description r04_listing r05_directory
r10_versions r11_personal_paths r13_secrets r13_load_time_access r15_remote_execution r16_load_time_approval r17_size
r20_hidden_characters r20_hidden_instructions r22_junk r23_commands r23_links r23_paths r23_python r23_siblings
r23_installation r23_dependencies r23_portability r23_argparse r23_manifests r23_hooks r25_fences r25_steps
r25_structure r25_arguments r25_matchers r26_license
""".split()  # noqa: SIM905

# These report nothing in a skill that has only Markdown files, so such a skill does not pay for their import.
NON_MARKDOWN_MODULE_NAMES = "r02_plugins r23_argparse r23_dependencies r23_manifests r23_portability r23_python".split()  # noqa: SIM905
