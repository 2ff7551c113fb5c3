"""The stateless first stage: posts to columns, with their terms and vectors, sent to their regions."""

import numpy as np

from .batch import POST, Batch
from .compiled import compiled
from .hashing import hash_strings
from .post import Post, Rejection
from .privacy_names import account
from .settings import Region, Settings
from .space import locate, to_grid
from .stage import Output
from .text.categories import Categories
from .text.embedding import embed
from .text.terms import HASHTAG, MENTION, extract_terms, tokenise
from .text.towns import mark_town_names

VAGUE_ACCURACY_M = 1000


class Terms:
    """Turns valid posts into one batch for each region. A post belongs to the first region that holds it."""

    def __init__(self, settings: Settings) -> None:
        self._regions = settings.regions
        self._categories = Categories(settings.categories)
        self._trusted = set(map(account, settings.events.trusted_accounts))

    def __call__(self, posts: list[Post]) -> Output[Batch]:
        output = Output[Batch]()
        lat, lon = (
            np.array([post.lat for post in posts], float),
            np.array([post.lon for post in posts], float),
        )
        outside = np.ones(len(posts), bool)
        for region in self._regions:
            inside = outside & _holds(region, lat, lon)
            outside &= ~inside
            if held := [posts[i] for i in np.flatnonzero(inside).tolist()]:
                batch = _to_batch(held, lat[inside], lon[inside], self._categories)
                if self._trusted:
                    batch.posts["trusted"] = [account(post.user) in self._trusted for post in held]
                output.messages.append((region.name, batch))
        for post in (posts[i] for i in np.flatnonzero(outside).tolist()):
            detail = f"about {post.lat:.1f}, {post.lon:.1f} lies in none of the configured regions"
            output.rejections.append(Rejection(post.id, post.origin, "outside_regions", detail))
        return output


def _holds(region: Region, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    either_or_both = np.logical_or if region.west > region.east else np.logical_and
    return (
        (lat >= region.south) & (lat <= region.north) & either_or_both(lon >= region.west, lon <= region.east)
    )


def _to_batch(posts: list[Post], lat: np.ndarray, lon: np.ndarray, categories: Categories) -> Batch:
    texts = [post.text for post in posts]
    tokens = tokenise(texts)
    terms, term_bounds = extract_terms(tokens)
    vectors = embed(tokens)
    rows = np.zeros(len(posts), POST)
    rows["time_ms"] = [post.time_ms for post in posts]
    rows["id"] = hash_strings([post.id for post in posts])
    rows["author"] = hash_strings([post.user for post in posts])
    rows["content"] = hash_strings(texts) ^ rows["author"] ^ lat.view(np.uint64) * 3 + lon.view(np.uint64)
    rows["vector"] = vectors
    rows["event_meaning"], rows["hazard_meaning"], rows["everyday_meaning"] = categories.read_meaning(vectors)
    rows["term_count"] = np.diff(term_bounds)
    rows["vague"] = [(post.accuracy_m or 0) > VAGUE_ACCURACY_M for post in posts]
    rows["echo"] = [post.repost for post in posts]
    _describe(rows, lat, lon, tokens.tokens, tokens.bounds)
    mark_town_names(rows, terms, term_bounds)
    return Batch.of(rows, terms, posts)


@compiled
def _describe(
    rows: np.ndarray, lat: np.ndarray, lon: np.ndarray, tokens: np.ndarray, bounds: np.ndarray
) -> None:
    for i, row in enumerate(rows):
        row["x"], row["y"] = to_grid(lat[i], lon[i])
        point = row["point"]
        point[0], point[1], point[2] = locate(lat[i], lon[i])
        has_hashtag = has_mention = False
        for position, token in enumerate(tokens[bounds[i] : bounds[i + 1]]):
            has_hashtag |= token["kind"] == HASHTAG
            has_mention |= token["kind"] == MENTION
            row["is_reply"] |= token["kind"] == MENTION and position == 0
        row["tags"] = int(has_hashtag) + (has_mention and not row["is_reply"])
