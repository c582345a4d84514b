"""Computing the anchors of headings."""


def test_anchors_follow_github_slugger(workspace):
    headings = "# ① Mix\n# m² pan\n# ⓐ Rye\n# Rest\n# Rest\n# Rest 1\n"
    workspace.write_skill(body=headings + "[a](#-mix) [b](#m-pan) [c](#ⓐ-rye) [d](#rest-1-1) [e](#m²-pan)\n")
    [finding] = workspace.audit("--select", "R-23/broken-anchor")["findings"]
    assert "#m²-pan" in finding["message"]
