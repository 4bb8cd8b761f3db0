"""Boxes and quadrilaterals, in plain Python: a search must start without NumPy."""

import math
from collections.abc import Iterable
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, points: Iterable[Point]) -> Box:
        xs, ys = zip(*points, strict=True)
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def width(self) -> float:
        return max(self.x1 - self.x0, 0)

    @property
    def height(self) -> float:
        return max(self.y1 - self.y0, 0)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def quad(self) -> Quad:
        return Quad((self.x0, self.y0), (self.x1, self.y0), (self.x1, self.y1), (self.x0, self.y1))

    def clip(self, other: Box) -> Box:
        return Box(max(self.x0, other.x0), max(self.y0, other.y0), min(self.x1, other.x1), min(self.y1, other.y1))

    def union(self, other: Box) -> Box:
        return Box(min(self.x0, other.x0), min(self.y0, other.y0), max(self.x1, other.x1), max(self.y1, other.y1))

    def grow(self, x: float, y: float) -> Box:
        return Box(self.x0 - x, self.y0 - y, self.x1 + x, self.y1 + y)

    def holds(self, point: Point) -> bool:
        return self.x0 <= point[0] <= self.x1 and self.y0 <= point[1] <= self.y1


UNIT = Box(0, 0, 1, 1)


class Quad(NamedTuple):
    """A rectangle at any angle. The corners are named as the text in it is read."""

    top_left: Point
    top_right: Point
    bottom_right: Point
    bottom_left: Point

    @property
    def width(self) -> float:
        return math.dist(self.top_left, self.top_right)

    @property
    def height(self) -> float:
        return math.dist(self.top_left, self.bottom_left)

    @property
    def thickness(self) -> float:
        """The height of its letters, whichever way it is read."""
        return min(self.width, self.height)

    @property
    def box(self) -> Box:
        return Box.around(self)

    @property
    def centre(self) -> Point:
        return self.at(0.5, 0.5)

    def at(self, along: float, down: float) -> Point:
        """The point at these fractions of the width and the height."""
        (x, y), (rx, ry), _, (bx, by) = self
        return x + along * (rx - x) + down * (bx - x), y + along * (ry - y) + down * (by - y)

    def part(self, fractions: Box) -> Quad:
        return Quad(*(self.at(*corner) for corner in fractions.quad))

    def fractions(self, points: Iterable[Point]) -> Box:
        """The inverse of `part`: the box around the points, in fractions of this width and height."""
        (x, y), (rx, ry), _, (bx, by) = self
        ux, uy, vx, vy = rx - x, ry - y, bx - x, by - y
        area = (ux * vy - uy * vx) or 1e-9
        return Box.around(
            (((px - x) * vy - (py - y) * vx) / area, ((py - y) * ux - (px - x) * uy) / area) for px, py in points
        )

    def room(self, view: Box) -> Box:
        """Where the view ends, along this rectangle's two middle lines, in fractions of its width and height."""
        ends = []
        for start, end in ((self.at(0, 0.5), self.at(1, 0.5)), (self.at(0.5, 0), self.at(0.5, 1))):
            # The sides that count are those that the line runs towards the more squarely.
            axis = abs(end[1] - start[1]) > abs(end[0] - start[0])
            ends.append(sorted((view[side] - start[axis]) / (end[axis] - start[axis]) for side in (axis, axis + 2)))
        (x0, x1), (y0, y1) = ends
        return Box(x0, y0, x1, y1)

    def shift(self, offset: Point) -> Quad:
        return Quad(*((x + offset[0], y + offset[1]) for x, y in self))

    def scale(self, x_factor: float, y_factor: float) -> Quad:
        return Quad(*((x * x_factor, y * y_factor) for x, y in self))

    def turn(self, quarters: int) -> Quad:
        """The same rectangle, read in a direction that many quarter turns clockwise."""
        return Quad(*self[quarters:], *self[:quarters])

    def share_in(self, other: Quad) -> float:
        """About how much of this rectangle lies in the other."""
        mine = other.fractions(self)
        return mine.clip(UNIT).area / (mine.area or 1e-9)

    def likeness(self, other: Quad) -> float:
        """About how much of the larger of the two lies in the smaller."""
        return min(self.share_in(other), other.share_in(self))

    def overlap(self, other: Quad) -> float:
        """About how much of the smaller of the two lies in the larger."""
        if math.dist(self.top_left, other.top_left) > self.width + self.height + other.width + other.height:
            return 0.0
        return max(self.share_in(other), other.share_in(self))
