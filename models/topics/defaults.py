"""The default categories. The embeddings are multilingual, so English serves posts in other languages.

Every word of a description is one piece of the token table: fragments of words resemble any other
fragments. The default method's weights were fitted with exactly these descriptions.
"""

from .settings import Category

DEFAULT_CATEGORIES = (
    Category(
        "fire",
        "public",
        ("fire flames burn", "explosion bomb"),
        ("A building is on fire, firefighters are here", "Huge fire, thick smoke over the street"),
    ),
    Category(
        "accident",
        "public",
        ("accident crash collision", "ambulance injury emergency", "police shooting victim"),
        ("A car hit a cyclist, the driver is injured", "Police arrest a suspect after a robbery"),
    ),
    Category(
        "outage",
        "public",
        ("outage blackout", "electricity power failure dark"),
        ("The power is out in the whole area, no electricity",),
    ),
    Category(
        "transport",
        "public",
        ("train delay cancel", "traffic stuck road closed"),
        ("No trains are running because of a disruption", "The highway is blocked, long traffic jam"),
    ),
    Category(
        "weather",
        "public",
        ("storm hurricane wind", "flood rain", "earthquake", "snow storm"),
        ("The storm blew down trees and the streets are flooded",),
    ),
    Category(
        "protest",
        "public",
        ("protest demonstrators", "strike riot"),
        ("Hundreds of people are marching in a demonstration",),
    ),
    Category(
        "crowd",
        "public",
        ("festival parade celebration", "crowd audience event", "opening ceremony award", "exhibition"),
        ("Lots of visitors at the fair today", "The mayor opens the new museum", "Flash mob on the square"),
    ),
    Category(
        "concert",
        "public",
        ("concert band live music stage", "theatre performance show"),
        ("The band is playing live on stage, great concert", "At the theatre for the premiere"),
    ),
    Category(
        "sport",
        "public",
        ("match stadium team fans", "race marathon championship"),
        ("In the stadium for the football match", "The players won the final of the tournament"),
    ),
    Category(
        "conference",
        "public",
        ("conference congress seminar", "presentation speaker lecture workshop", "meeting debate council"),
        (
            "Interesting talk about innovation at the symposium",
            "The candidates debate before the election",
            "A full hall for the discussion with entrepreneurs",
        ),
    ),
    Category("birthday", "private", ("birthday",)),
    Category("wedding", "private", ("wedding",)),
    Category(
        "daily_life",
        "noise",
        ("tired sleep bed", "gym workout"),
        ("Good morning everyone", "Home on the couch, doing nothing", "Out for a walk with the dog"),
    ),
    Category(
        "feelings",
        "noise",
        ("love you miss you",),
        ("I hate it when people do that", "I am so happy right now", "Life is what you make of it"),
    ),
    Category(
        "chat",
        "noise",
        ("haha lol funny",),
        ("Yes, that is true", "Thank you so much!", "No idea, what do you mean?", "Damn, that is so bad"),
    ),
    Category("food", "noise", ("food dinner coffee", "beer wine drink"), ("Having lunch at a restaurant",)),
    Category(
        "media",
        "noise",
        ("watching television",),
        ("This movie is so good", "Listening to my favourite song", "My phone is so slow"),
    ),
    Category(
        "work",
        "noise",
        ("job work career", "school exam"),
        ("Busy day at the office", "I have so much homework"),
    ),
    Category(
        "advertisement",
        "noise",
        ("sale discount buy",),
        ("Special offer, order now in our shop", "We are hiring, apply for this job", "Follow me and win"),
    ),
    Category("travel", "noise", ("station airport",), ("On my way home", "Just posted a photo")),
    Category("forecast", "noise", ("sunny temperature",), ("Wind 3 m/s, humidity 80%, pressure 1015 hPa",)),
    Category("opinion", "noise", (), ("The government should do something about it",)),
    Category(
        "other_times",
        "noise",
        (),
        ("Can't wait for next week", "Yesterday was fun", "I remember when I was young"),
    ),
)
