"""The credentials by which estates manage each other's guests."""


class Reach:
    pass
