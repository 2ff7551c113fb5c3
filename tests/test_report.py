from quadwatch.models.post import Post
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_settings import PrivacySettings
from quadwatch.models.space import locate
from quadwatch.models.text.embedding import embed
from quadwatch.models.text.terms import spell_terms, tokenise
from quadwatch.models.tracking.cluster import Cluster
from quadwatch.models.tracking.judge import Verdict
from quadwatch.models.tracking.members import Member
from quadwatch.models.tracking.report import open_report, revise


def update_of(*texts):
    cluster = Cluster(0, 0, 0, None)
    for i, (text, terms, vector) in enumerate(
        zip(texts, spell_terms(texts), embed(tokenise(texts)), strict=True)
    ):
        post = Post(id=str(i), time_ms=0, lat=48.1, lon=11.6, user=f"u{i}", text=text)
        weights = dict.fromkeys(terms, 5.0)
        cluster.add(Member(i, post, i, weights, vector.tobytes(), locate(48.1, 11.6), False, 1.0, ()))
    report = open_report("world", cluster, Verdict("fire", 0.9, {}, False, False), 0)
    return next(revise(report, cluster, Privacy(PrivacySettings(pseudonyms=False)), 0, "open"))


def test_the_title_is_the_post_that_says_what_the_others_do():
    update = update_of(
        "my bus is late again, as it is every day", "@jo The depot is on fire! #wow", "depot fire"
    )
    assert update.title.startswith("The depot is on fire!")


def test_the_keywords_hold_only_the_most_mentioned_account():
    update = update_of("depot fire @ann @bob @cat", "depot fire @bob")
    assert set(update.keywords) == {"depot", "fire", "bob"}
