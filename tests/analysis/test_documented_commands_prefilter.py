import random

from skill_standardization.analysis.capabilities import embedded

WORDS = b"""git status clone make build . ./run.sh ~/.ssh/id_rsa .env $API_KEY > < | && ; sudo -m pip install python3.12
c"url" /bin/rm cat mv tee /etc/hosts trap printenv API_KEY find -delete exec 'a' yt-dlp""".split()


def test_a_snippet_that_the_prefilter_rejects_has_no_evidence():
    generator = random.Random(0)
    snippets = {b" ".join(generator.choices(WORDS, k=generator.randint(2, 4))) for _ in range(10_000)}
    rejected_snippets = [snippet for snippet in snippets if not embedded.may_have_evidence(snippet)]
    assert len(rejected_snippets) > 100
    assert [snippet for snippet in rejected_snippets if embedded._scan_documented_code(snippet)] == []
