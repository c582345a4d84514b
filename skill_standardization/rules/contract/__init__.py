"""Checks of the contract profile. Each module is named after the rules that it implements."""

# The modules that declare checks, in the order in which the checks run.
MODULE_NAMES = """
r01_fields r01_meta r03_version r04_description r06_title r07_triggers r08_capabilities r09_workflow r10_agreement
r11_locations r12_data_dir r13_personal_data r13_r14_flags r15_risk_disclosure r16_permission_weight r17_length
r18_r19_r24_guides r20_wording r20_r23_claims r21_notice r22_data_files r23_layout r25_blocks r25_content r25_headings
r25_index r25_sections r26_license
""".split()  # noqa: SIM905
