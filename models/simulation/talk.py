"""What is said when nothing local is happening."""

from .phrases import Phrases

OPENERS = Phrases("""
    (wow|oh no|well|okay|so|right|honestly|omg|ugh|whoa|look|hmm|update:|apparently|yep|seriously)
""")

CLOSERS = Phrases("""
    (what a day|can't believe it|never a dull moment|you couldn't make it up|only in this city|here we go)
    (more later|will keep you posted|pictures to follow|tell you all about it later|just so you know)
    (didn't expect that|first time for everything|that's my plans changed|one to remember|so there's that)
    (no joke|for real|not even kidding|I swear|of all days|as we speak|at this hour|would you believe)
""")

# The last lines use the words of incidents in their harmless senses.
EVERYDAY = Phrases("""
    (need|craving|just made|could really use) (a coffee|some tea|pancakes|a sandwich|noodles|soup|a nap)
    (so|really|a bit|way too) (tired|bored|hungry|happy|excited|stressed|sleepy) (today|right now|again|)
    (can't wait for|counting down to|not ready for|dreading) (the weekend|my holiday|payday|exams|tomorrow)
    (my|the|our) (cat|dog|toddler|neighbour|boss|flatmate) is (asleep|staring at me|being weird|the best)
    (finally|just|nearly) (finished|started) (my essay|the laundry|work|that book|packing|the report)
    (happy birthday|congratulations|good luck|get well soon) to my (sister|brother|best friend|cousin|mum)
    (listening to|obsessed with|can't stop playing) (this song|the new album|that podcast|this game)
    (lovely|grey|chilly|warm|windy|sunny) (day|weather|sky) (for a walk|out there|today|for once)
    (lost|forgot|found|broke) my (keys|wallet|charger|glasses|headphones|umbrella) (again|today|)
    (why is|how is) (maths|parking|cooking|waking up|saving money|the wifi) (so hard|like this|so slow)
    (thinking about|saving for|shopping for|just ordered) (new shoes|a bike|a sofa|a laptop|a jacket)
    (miss|love|proud of|thankful for) (my family|my friends|you all|this lot|my team) (so much|today|)
    (long|slow|busy|good|strange) (day|shift|week|meeting) at (work|school|the office|college)
    (going|off|heading) (to bed|for a run|to the dentist|to the shops|home|out) (now|soon|at last|)
    (anyone know|looking for|who can recommend) a (good|cheap|decent) (plumber|barber|film|recipe|tutor)
    (cleaning|painting|tidying|decorating) the (kitchen|bedroom|garage|flat) (all day|at last|again)
    (this song|that outfit|this curry|the new album) is (fire|on fire|a riot|a total car crash)
    (my phone|my laptop|my brain) has (no power|crashed|gone dark|no signal) (again|as usual|)
    (wish I had|just bought|selling two|still need) tickets for the (concert|match|festival) next month
    (stuck in traffic|missed the bus|burnt the toast|flooded with emails) (as usual|again|of course)
""")
LOCAL = Phrases("""
    (walking|cycling|driving|wandering) (down|along|up) {street}
    (back in|home in|love living in|out and about in|hello|quiet day in) {area}
    (nice|new|cute) (shop|flat|garden|view) (on {street}|in {area})
    (nowhere to park|waiting for a lift|meeting a friend) (on {street}|in {area})
""")
REPLIES = Phrases("""
    (haha|yes|no way|same|exactly|true|thanks|sorry|deal|of course|you too|I know|tell me more|maybe)
""")

CHECK_INS = Phrases("""
    Checked in at {place} (in {area}|)
    Just shared a (photo|video) @ {place}
    Now at {place}, {area}
""")
VISITS = {
    "cafe": Phrases("(coffee|cake|brunch|a quick break|catching up|working) at {place}"),
    "restaurant": Phrases("(table for two|great food|so full|family meal|best burger|dessert) at {place}"),
    "bar": Phrases("(drinks|cocktails|one more round|a quiet pint|cheers) at {place}"),
    "gym": Phrases("(workout|training|leg day|a hard session|back again) at {place}"),
    "sight": Phrases("(a stroll|looking around|day out|first visit|lovely view) at {place}"),
    "stage": Phrases("(walking past|love the old front of|box office at|on shift at) {place}"),
    "ground": Phrases("(jogging past|club shop at|taking the tour of|on shift at) {place}"),
    "centre": Phrases("(another day|in the lobby|at my desk|dropping off a parcel) at {place}"),
}
COMMUTES = Phrases("""
    (waiting for|running for|just caught|just missed) (the|my) train (at {place}|)
    (changing trains|on the platform|grabbing a coffee|just arrived) at {place}
    (on my way|heading) (home|to work|into town) (from {place}|by train)
    (no seats|busy train|train a bit late|packed platform) (as usual|again|)
""")

NEWS = (
    Phrases("""
        (terrible|awful|shocking) (news|pictures) (of|about) the (fire|blaze) in {name}
        (huge|massive) fire in {name}, (smoke everywhere|hundreds evacuated|firefighters still at work)
        (thinking of|thoughts with) everyone in {name} (tonight|today|after the fire)
    """),
    Phrases("""
        (earthquake|strong quake) (hits|reported in) {name}, (buildings down|power out|many injured)
        (just saw|watching|reading) the news (from|about) {name}, (so sad|heartbreaking|unreal)
        how to (donate to|help) the {name} earthquake (victims|appeal)
    """),
    Phrases("""
        (storm|hurricane|flooding) in {name} looks (terrifying|really bad|unreal) (on the news|)
        (thousands|whole towns) (without power|under water) in {name}
        hope (everyone|my family) in {name} is (safe|okay)
    """),
    Phrases("""
        (plane|train|coach) crash in {name}, (awful|no word on survivors|dozens injured)
        (can't believe|so sad about|following) the (crash|accident) in {name}
    """),
    Phrases("""
        (the government|the minister|parliament) (backs|drops|delays) the {name} (deal|treaty)
        (what a mess|about time|no surprise), this {name} (deal|vote|scandal)
        (protests|huge crowds) in {name} over the (vote|deal), (says the news|live on tv)
    """),
)
TELEVISION = (
    Phrases("""
        (watching|time for|settling in for|hooked on) {name} (tonight|on tv|)
        (that ending|this episode|what a twist|no spoilers please) ({name}|)
    """),
    Phrases("""
        (what a voice|great performance|wrong winner|the judges are mad) (on {name}|tonight)
        (voting in|watching|shouting at) the {name} (final|live show)
    """),
    Phrases("""
        (what a goal|penalty|great save|come on|half time) (in the {name} Cup|)
        (watching|following) the {name} Cup (final|match) (on tv|from the sofa|)
    """),
)

WEATHER_REPORTS = Phrases("""
    {area} weather: {number} km/h wind, (rain 0 mm|rain 2 mm), pressure (rising|falling|steady) #weather
    Now in {area}: (cloudy|clear|light rain|showers), humidity {number}%, wind (north|south|east|west)
""")
VACANCIES = Phrases("""
    (We're hiring|Now hiring|Apply today): (nurse|driver|cashier|engineer|chef|analyst) in {area} #jobs
    {brand} (needs|is looking for) a (manager|cleaner|developer|receptionist) in {area} #hiring #jobs
""")
PAGER_CALLS = Phrases("""
    (P1|P2|P3) (ambulance|ambulance transfer|police) {street} {area} unit {number}
    (P1|P2) fire service (automatic alarm|lift rescue|smoke detector) {street} {area} unit {number}
""")
ADVERTS = Phrases("""
    (Sale|Special offer|Today only|Last chance): {number}% off (everything|shoes|haircuts|pizza) at {brand}
    (Book now|New stock|Free delivery|Win a voucher) at {brand}, {street}
    (Join us|Don't miss it|Tickets on sale): (live music|quiz night|open day) next (week|month) at {brand}
""")
