import abc
from dataclasses import dataclass


def outcome(action):
    try:
        return action()
    except Exception as error:
        return type(error).__name__


stage = "outer"


def reads_too_early():
    seen = stage
    stage = "inner"
    return seen, stage


def sets_in_one_branch(production):
    if production:
        stage = "prod"
    return stage


def declares():
    global stage
    seen, stage = stage, "changed"
    return seen


def imports_late():
    kind = abc.ABC
    import abc

    return kind


def loops_apart():
    return [stage for stage in "ab"], stage, (lambda: stage)()


print(outcome(reads_too_early), outcome(lambda: sets_in_one_branch(True)), outcome(lambda: sets_in_one_branch(False)))
print(outcome(imports_late), loops_apart(), declares(), stage)


class Source(abc.ABC):
    @abc.abstractmethod
    def read(self): ...

    @property
    @abc.abstractmethod
    def name(self): ...


class Half(Source):
    def read(self):
        return "rows"


class Whole(Half):
    name = "whole"


class ByMetaclass(metaclass=abc.ABCMeta):
    @classmethod
    @abc.abstractmethod
    def make(cls): ...


class Unenforced:
    @abc.abstractmethod
    def read(self):
        return "plain"


print(outcome(Source), outcome(Half), Whole().read(), outcome(ByMetaclass), Unenforced().read())


class Point:
    __slots__ = ("x", "__y")

    def __init__(self):
        self.x = self.__y = 1


class Open(Point):
    pass


print(Point().x, outcome(lambda: setattr(Point(), "z", 1)), outcome(lambda: setattr(Open(), "z", 1)))


@dataclass
class Loose:
    name: str


@dataclass(frozen=True)
class Frozen:
    name: str


@dataclass(unsafe_hash=True)
class Forced:
    name: str


@dataclass(eq=False)
class ByIdentity:
    name: str


print([outcome(lambda: len({kind("a"), kind("a")})) for kind in (Loose, Frozen, Forced, ByIdentity)])
