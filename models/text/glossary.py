"""Words for incidents and private occasions that the model's vocabulary has only as meaningless fragments.

Also `anniversary`, which the model takes for a birthday.
Each gets a row of its own in the token table: the mean of the words that gloss it, which the
vocabulary has whole. A word also matches as the start of a longer one, so stems are enough.
"""

GLOSSARY = {
    "electricidad électricité 故障 panne": (
        "outage blackout powercut poweroutage apagón apagão stromausfall 停电 停電"
    ),
    "electricidad électricité": "electricity",
    "storm tormenta": (
        "hurricane typhoon tornado cyclone thunderstorm huracán furacão ouragan ураган 台风 台風 暴雨"
    ),
    "flood": "inundaci inondation enchente hochwasser наводнен 洪水",
    "terremoto 地震": "earthquake erdbeben séisme землетрясен",
    "fire пожар 火灾": (
        "flames blaze wildfire firefighter incendio incendie incêndio bomberos pompiers 着火 火事"
    ),
    "bomb fire": "explosion explode",
    "crash accident": "collision collided",
    "emergency rescue": "ambulance evacuat injured",
    "traffic stuck": "congestion gridlock 堵车 渋滞",
    "retard": "delay disruption 延误 晚点 遅延",
    "protest manifestación": "demonstrators riot huelga",
    "festival celebration": "parade carnival ceremony anniversary",
    "birthday": (
        "bday hbd happybirthday cumpleañer anniversaire ultah kaarawan syntymäpäiv γενέθλια 생일 생신 "
        "рождения днюх doğumgün ميلاد הולדת"
    ),
    "wedding": (
        "bride boda bruiloft bruidspaar wesele свадьб svatb svadb nuntă esküvő زفاف الزفاف harusi cưới"
    ),
}
