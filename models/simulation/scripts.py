"""The kinds of known event: where and when each happens, and what people there say."""

from dataclasses import dataclass

from . import rhythm
from .phrases import Phrases

# Settings besides the kinds of venue.
STREET, STATION, AREA = "street", "station", "area"


@dataclass(frozen=True, kw_only=True)
class Script:
    category: str
    share: float
    """Relative number of events of this kind."""
    setting: str
    when: rhythm.Rhythm
    hours: tuple[float, float]
    radius_m: tuple[float, float]
    sudden: bool
    """Most people post soon after it begins, rather than all the way through."""
    names: Phrases
    """From {place}, {area}, and the invented {fancy} and {coined}."""
    tags: Phrases
    named: Phrases
    """Posts that give the {place} or the {name}, or a part of either."""
    on_topic: Phrases
    """Posts that give neither."""


OUTAGE = Script(
    category="outage",
    share=1,
    setting=AREA,
    when=rhythm.WAKING,
    hours=(1, 4),
    radius_m=(1500, 4000),
    sudden=True,
    names=Phrases("Power cut around {area}"),
    tags=Phrases("(power cut|blackout|{area} power cut)"),
    named=Phrases("""
        (power cut|blackout|power outage|no electricity) (in|across|all over) {area} (right now|too|)
        (anyone else|is everyone) in {area} (without power|in this power cut)?
        (the power is out|power just went off|lights are out) (on|along) {place}
        (big|huge) power cut, (all of|half of) {area} is (down|without electricity)
    """),
    on_topic=Phrases("""
        power cut (here|again|at ours), (no wifi|no lights|nothing works|the freezer is melting)
        (the power|the electricity) (just went out|is still off|has been out for ages)
        (traffic lights|the lifts|the tills|all the lights) are (off|dead), (must be a|total) power cut
        (still no|we have no|the whole street has no) (power|electricity), (battery dying|any news?)
        (looking for candles|sitting here with a torch|can't even boil water) in this (blackout|power cut)
        how long will this (outage|power cut|blackout) (last|go on)?
    """),
)
FIRE = Script(
    category="fire",
    share=8,
    setting=STREET,
    when=rhythm.WAKING,
    hours=(0.7, 4),
    radius_m=(80, 500),
    sudden=True,
    names=Phrases("Fire on {place}"),
    tags=Phrases("({area} fire|{place} fire|fire)"),
    named=Phrases("""
        (big|huge|serious) fire (on|near|just off) {place}, (smoke everywhere|stay away|hope all got out)
        (a building|something|a whole block) is (on fire|burning) (on {place}|in {area})
        (fire engines|firefighters) (all over|racing to|have closed) {place}
        (thick|black) smoke (over {area}|coming from {place}), (looks like a|must be a) fire
    """),
    on_topic=Phrases("""
        (flames|sparks) (coming through|pouring out of) the (roof|windows) (across the road|next door)
        (so much|can smell the|choking on the) smoke (from the fire|here), (close your windows|scary)
        (three|five|even more) fire engines (outside|just arrived|in our street)
        (we've been|neighbours are being) evacuated, the (fire|blaze) is (spreading|still going)
        firefighters (are still fighting|have ladders up at|are hosing down) the (blaze|fire)
    """),
)
ACCIDENT = Script(
    category="accident",
    share=10,
    setting=STREET,
    when=rhythm.RUSH,
    hours=(0.5, 2),
    radius_m=(30, 250),
    sudden=True,
    names=Phrases("Crash on {place}"),
    tags=Phrases("({area} crash|traffic|{place})"),
    named=Phrases("""
        (bad|nasty|serious) (crash|accident|collision) on {place}, (avoid it|road closed|ambulance here)
        (police have closed|nothing moving on|avoid) {place} after a (crash|collision)
        (two cars|a van and a car|a lorry and a bus) (just collided|crashed) (on {place}|in {area})
    """),
    on_topic=Phrases("""
        just (saw|heard|passed) a (horrible|big) (crash|accident), hope (the driver is|they are) okay
        (ambulance|paramedics|police) at the (crash|accident) (outside|up ahead|at the junction)
        car (on its roof|completely wrecked) after the (crash|collision), (glass everywhere|road blocked)
    """),
)
TRANSPORT = Script(
    category="transport",
    share=6,
    setting=STATION,
    when=rhythm.RUSH,
    hours=(0.7, 3),
    radius_m=(40, 200),
    sudden=True,
    names=Phrases("Trains stopped at {place}"),
    tags=Phrases("({area} trains|rail chaos|signal failure)"),
    named=Phrases("""
        (all trains|all services) (cancelled|suspended) at {place}, (signal failure|no information)
        (stranded|stuck|chaos) at {place}, (nothing is running|the line is closed|signal failure)
        (signal failure|broken down train|major disruption) (at|outside) {place}
    """),
    on_topic=Phrases("""
        (every train|the whole board) is cancelled, (hundreds|everyone) (stranded|stuck) on the platform
        (huge queue|still waiting) for the replacement bus, (trains suspended|line closed)
        they just announced (a signal failure|major disruption), no trains (for hours|until later)
    """),
)
WEATHER = Script(
    category="weather",
    share=1,
    setting=AREA,
    when=rhythm.WAKING,
    hours=(0.7, 5),
    radius_m=(2000, 6000),
    sudden=True,
    names=Phrases("Storm over {area}"),
    tags=Phrases("(storm|{area} storm|thunderstorm)"),
    named=Phrases("""
        (huge|wild|violent) (storm|thunderstorm) (over|hitting) {area} (right now|)
        {place} is (flooded|under water|blocked by a fallen tree) (after|in) this storm
        (hail|thunder and lightning|torrential rain) in {area}, (what a storm|stay inside)
    """),
    on_topic=Phrases("""
        (that thunder|the wind|the hail) (shook|is battering) the (house|windows), (what a|mad) storm
        (never seen|soaked by) (rain|hail|a storm) like this, the (street|garden|cellar) is flooding
        (storm|wind) just (brought down|blew over) (a tree|our fence|the bins)
        (lightning|thunder) (right overhead|every few seconds), this storm is (unreal|scary)
    """),
)
PROTEST = Script(
    category="protest",
    share=7,
    setting=STREET,
    when=rhythm.DAYTIME,
    hours=(1, 5),
    radius_m=(60, 400),
    sudden=False,
    names=Phrases("(Save {area} Library|{area} Rent Strike|Stop the {coined} Bypass|Clean Air for {area})"),
    tags=Phrases("{name}"),
    named=Phrases("""
        (marching|protesting|standing) with {name} (on {place}|today|right now)
        (big|loud|peaceful) (protest|demonstration|rally) on {place} (for {name}|)
        protesters (are blocking|have filled|sitting down on) {place}
    """),
    on_topic=Phrases("""
        (banners|placards|drums|chanting) everywhere at this (protest|march|rally)
        (great turnout|speeches starting|police watching us) at the (protest|demonstration)
        (we are marching|proud to protest) until the council (listens|backs down)
    """),
)
CROWD = Script(
    category="crowd",
    share=15,
    setting=STREET,
    when=rhythm.AFTERNOON,
    hours=(1.5, 8),
    radius_m=(50, 400),
    sudden=False,
    names=Phrases("({fancy}|{coined}) (Festival|Parade|Street Party|Fair)"),
    tags=Phrases("{name}"),
    named=Phrases("""
        (huge crowd|so many people|packed|great atmosphere) (at|for) the {name} (on {place}|)
        (just arrived at|enjoying|dancing at|brought the kids to) the {name}
        {place} is (packed|heaving|full of people) for the {name}
    """),
    on_topic=Phrases("""
        (can hardly move|lost my friends|great mood) in this (festival|parade) crowd
        (stalls|costumes|floats|drummers) all (down|along) the street, (what a|massive) (crowd|festival)
        (thousands of people|the whole neighbourhood) out (here|in the street) for the (festival|parade)
    """),
)
CONCERT = Script(
    category="concert",
    share=17,
    setting="stage",
    when=rhythm.EVENING,
    hours=(1.5, 4),
    radius_m=(15, 80),
    sudden=False,
    names=Phrases("(The {fancy}s|{coined} Orchestra|{fancy} Collective)"),
    tags=Phrases("{name} (live|tour|)"),
    named=Phrases("""
        {name} (live|on stage|in concert) (at {place}|tonight|right now)
        (waiting for|finally seeing|front row for|singing along to) {name} (at {place}|)
        (brilliant|sold out|amazing) (gig|concert|show) at {place} (with {name}|)
    """),
    on_topic=Phrases("""
        (this band|the singer|the drummer) (is incredible|sounds amazing) (live|on stage)
        (support act|first song|encore) (just started|was brilliant), (what a gig|great concert)
        (lights down|the whole room is singing|ears ringing), best (gig|concert) (in years|ever)
    """),
)
SPORT = Script(
    category="sport",
    share=13,
    setting="ground",
    when=rhythm.AFTERNOON,
    hours=(1.5, 4),
    radius_m=(40, 200),
    sudden=False,
    names=Phrases("{fancy}s v {coined} (Rovers|United|Athletic)"),
    tags=Phrases("({fancy}s|{coined} match)"),
    named=Phrases("""
        (kick off|half time|in the stands|match day) at {place} (for {name}|)
        (here for|watching|great seats for) {name} (at {place}|)
        (come on|goal for|what a game) {fancy}s, (we can beat|all over) {coined}
    """),
    on_topic=Phrases("""
        (what a goal|great save|penalty), the (stands|fans) (are going wild|are bouncing)
        (teams|players) (are on the pitch|warming up), (big|great) match (ahead|today)
        (the referee|our defence) is (awful|having a nightmare) (in this match|this half)
    """),
)
CONFERENCE = Script(
    category="conference",
    share=20,
    setting="centre",
    when=rhythm.MORNING,
    hours=(2, 9),
    radius_m=(15, 80),
    sudden=False,
    names=Phrases("{coined} (Health|Data|Design|Teaching|Energy|Housing) (Summit|Forum|Conference)"),
    tags=Phrases("({name}|{coined} conf|{coined} 25)"),
    named=Phrases("""
        (keynote|panel|workshop|first session) (starting|under way|was excellent) at the {name}
        (attending|speaking at|learning a lot at|badge on for) the {name} (at {place}|)
        (full room|good talks|networking) at {place} for the {name}
    """),
    on_topic=Phrases("""
        (inspiring|interesting|sharp) (keynote|talk|panel) (on the future of our field|at this conference)
        (great questions|good slides|lively debate) in this (conference session|workshop)
        (next speaker|my presentation) is (up|starting) (after the break|in the main room)
    """),
)

SCRIPTS = (OUTAGE, FIRE, ACCIDENT, TRANSPORT, WEATHER, PROTEST, CROWD, CONCERT, SPORT, CONFERENCE)


def script_words() -> set[str]:
    return {word for script in SCRIPTS for word in script.named.words() | script.on_topic.words()}
