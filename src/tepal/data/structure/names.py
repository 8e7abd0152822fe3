"""What a column's name says of it."""

from typing import Literal

from tepal.io.words import name_words

# "case" needs no more evidence than dependent rows, and "ordinary" is never a subject.
Naming = Literal["case", "identifier", "ordinary", "unknown"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PEOPLE = _words(
    "subject subj patient participant person individual speaker customer client user donor "
    "volunteer respondent student pupil employee athlete player writer signer listener"
)
# As plain words their values may be kinds, such as `dog` or `tablet`.
_THINGS = _words("animal device batch specimen mouse rat machine sensor plate session")
# Alone these may be counts or sizes, so they need a word such as `id` after them.
_NUMBERED = _words(
    "account case child cow dog bird fish pig sheep horse tree plant plot sample lot run unit "
    "engine vehicle family household litter cage nest recording video molecule member driver "
    "worker author eye well trial experiment"
)
_ID_WORDS = _words("id uid uuid guid identifier")
_SUFFIXES = _ID_WORDS | _words("number no nr num code key name index # tag")
_ORDINARY = _words(
    "state province county country nation region district city town area zone zip zipcode postcode "
    "postal neighborhood neighbourhood borough type kind category class group segment brand make "
    "model manufacturer product item species genus variety breed color colour occupation job "
    "industry sector department education language ethnicity race religion status level grade "
    "channel source method treatment protocol condition reason purpose genre diagnosis age year "
    "month day weekday week hour size count"
)
_TIMES = _words(
    "time timestamp datetime date day week month year quarter hour minute second seconds sec ms "
    "t ts epoch period step timestep tick frame"
)
_BIRTH = _words("birth birthday birthdate born dob")


def naming_of(name: str, *, has_codes: bool) -> Naming:
    """`has_codes` says that its values are like `S01` or 17, and not plain words."""
    words = name_words(name)
    if len(words) == 1 and words[0].removesuffix("id") in _PEOPLE | _THINGS | _NUMBERED:
        words = [words[0].removesuffix("id"), *["id"] * words[0].endswith("id")]
    rest = [word for word in words if word not in _SUFFIXES]
    is_numbered, noun = len(rest) < len(words), rest[-1] if rest else ""
    if noun in _ORDINARY:
        return "ordinary"
    if (
        noun in _PEOPLE
        or (noun in _THINGS and has_codes)
        or (noun in _THINGS | _NUMBERED and is_numbered)
    ):
        return "case"
    if _ID_WORDS.intersection(words):
        return "identifier" if rest else "case"
    return "identifier" if noun in _NUMBERED or words == ["name"] else "unknown"


def names_a_time(name: str) -> bool:
    return bool(_TIMES.intersection(name_words(name)))


def names_a_birth(name: str) -> bool:
    return bool(_BIRTH.intersection(name_words(name)))
