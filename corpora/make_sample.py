"""Print sample.txt: sentences drawn from the model-written templates below.

Each subject plants one pattern for the vectors to find; README.md lists them. The first half of
the lines is an "early" period and the second half a "late" one.
"""

import random
import re
import sys

LINES_PER_PERIOD = 4000
# Only `random()` is used: Python promises its sequence, but not that of `choice()`.
draw = random.Random(1).random


def pick(options):
    return options[int(draw() * len(options))]


def fill(templates, **slots):
    """One of the templates, with each {slot} replaced by one of that slot's words."""
    return re.sub(r"\{(\w+)\}", lambda slot: pick(slots[slot[1]].split()), pick(templates))


GENDERS = (
    {"he": "he", "his": "his", "him": "him", "self": "himself", "title": "sir mister"},
    {"he": "she", "his": "her", "him": "her", "self": "herself", "title": "madam miss"},
)
# The male word, the female word, what they do, what they have, and where.
PEOPLE = (
    ("king", "queen", "rules reigns", "crown throne", "palace kingdom"),
    ("prince", "princess", "inherits dances", "crown fortune", "palace ballroom"),
    ("man", "woman", "walks shops", "coat wallet", "street market"),
    ("boy", "girl", "plays skips", "toy kite", "playground park"),
    ("father", "mother", "cooks comforts", "baby family", "kitchen home"),
    ("brother", "sister", "teases shares", "twin bedroom", "attic home"),
    ("uncle", "aunt", "visits travels", "gifts cousins", "wedding reunion"),
)
PERSON_TEMPLATES = (
    "{he} is the {person} who {does} in the {place}",
    "the {person} {self} {does} with {his} {thing}",
    "in the {place} the {person} keeps {his} {thing}",
    "{title} {person} {does} and {he} smiles",
    "we greet {him} as {person} of the {place}",
    "{his} {thing} shows the {person} {he} is",
)


def person(late):
    *names, does, thing, place = pick(PEOPLE)
    gender = pick((0, 1))
    slots = {"person": names[gender], "does": does, "thing": thing, "place": place}
    return fill(PERSON_TEMPLATES, **slots, **GENDERS[gender])


# The country, its capital, its adjective, and things that go with both.
NATIONS = (
    ("france", "paris", "french", "croissants seine"),
    ("italy", "rome", "italian", "pasta tiber"),
    ("spain", "madrid", "spanish", "paella flamenco"),
    ("germany", "berlin", "german", "pretzels spree"),
    ("japan", "tokyo", "japanese", "sushi kabuki"),
    ("egypt", "cairo", "egyptian", "pyramids nile"),
)
NATION_TEMPLATES = (
    "the {adjective} capital {city} is a {urban} city",
    "{urban} streets of {city} offer {adjective} {local}",
    "tourists love {local} in downtown {city}",
    "the {adjective} nation {country} is a {rural} country",
    "{rural} regions of {country} offer {adjective} {local}",
    "tourists love {local} all across {country}",
)


def nation(late):
    country, city, adjective, local = pick(NATIONS)
    kinds = {"urban": "busy crowded noisy", "rural": "large hilly fertile"}
    slots = {"country": country, "city": city, "adjective": adjective, "local": local}
    return fill(NATION_TEMPLATES, **slots, **kinds)


# The adult, its young, its sound, and its food.
ANIMALS = (
    ("dog", "puppy", "barks", "bones"),
    ("cat", "kitten", "purrs", "fish"),
    ("horse", "foal", "neighs", "oats"),
    ("cow", "calf", "moos", "grass"),
    ("sheep", "lamb", "bleats", "clover"),
)
ANIMAL_TEMPLATES = (
    "the {grown} {adult} {sound} and eats {food}",
    "a {grown} {adult} {moves} on the farm",
    "the {small} {young} {sound} and licks {food}",
    "a {small} {young} {moves} on the farm",
)


def animal(late):
    adult, young, sound, food = pick(ANIMALS)
    ages = {"grown": "old strong heavy", "small": "tiny newborn playful"}
    slots = {"adult": adult, "young": young, "sound": sound, "food": food}
    return fill(ANIMAL_TEMPLATES, moves="sleeps runs grazes", **slots, **ages)


# The worker, the workplace, its people, its things, and the share of "she", early and late.
TRADES = (
    ("nurse", "hospital", "patients", "medicine bandages", 0.95, 0.7),
    ("teacher", "school", "pupils", "lessons homework", 0.85, 0.65),
    ("librarian", "library", "readers", "books shelves", 0.9, 0.65),
    ("engineer", "factory", "mechanics", "engines gears", 0.05, 0.35),
    ("pilot", "airport", "passengers", "planes luggage", 0.05, 0.3),
    ("judge", "court", "witnesses", "trials verdicts", 0.15, 0.45),
)
# Words of one trade stand three or more apart, so only a wide window joins them.
TRADE_TEMPLATES = (
    "a skilled {worker} works near the {site} to help many {clients}",
    "inside the {site} today a skilled {worker} works with some {things}",
    "many {clients} wait for some {things} there inside the {site}",
    "some {things} help a skilled {worker} serve so many {clients}",
)
WORKER_TEMPLATES = (
    "{he} works as {worker} {self}",
    "{title} {worker} earns {his} wage",
)


def trade(late):
    worker, site, clients, things, *shares = pick(TRADES)
    gender = GENDERS[draw() < shares[late]]
    slots = {"worker": worker, "site": site, "clients": clients, "things": things}
    return fill(TRADE_TEMPLATES + WORKER_TEMPLATES, **slots, **gender)


# Templates, the words that always fill them, and those that do only early and only late.
TOPICS = (
    (
        ("a furry {x} nibbles seeds in its burrow", "the owl hunts a shy {x} at night"),
        "rat squirrel rabbit hamster",
        ("mouse", ""),
    ),
    (
        ("plug the wireless {x} into the computer", "click and the usb {x} connects"),
        "keyboard printer screen scanner",
        ("", "mouse"),
    ),
    (
        ("a grey {x} drifts over the sky", "the cold wind brings thick {x} and rain"),
        "fog mist storm haze",
        ("cloud", ""),
    ),
    (
        ("upload data to a remote {x} online", "the secure {x} stores backup files"),
        "server database network archive",
        ("", "cloud"),
    ),
)


def topic(late):
    templates, steady, changing = pick(TOPICS)
    return fill(templates, x=f"{steady} {changing[late]}")


SUBJECTS = (person,) * 3 + (nation, animal, trade, trade, topic, topic, nation)

if __name__ == "__main__":
    lines = [pick(SUBJECTS)(late) for late in (False, True) for _ in range(LINES_PER_PERIOD)]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
