"""A world of your own. Try it with `tdlab serve --worlds my_world.py`."""

from tdcore.settings import Integer, Number
from tdcore.worlds import Problem, from_transitions


class Machine(Problem):
    """It earns less as it wears. When should it be replaced?"""

    title = "Machine replacement"
    usual_gamma = 0.9
    grades = Integer(4, bounds=(2, 50), step=1, label="Grades", doc="Of wear, from new to spent.")
    wear = Number(0.3, bounds=(0, 1), step=0.05, label="Wear", doc="The chance of losing a grade.")
    price = Number(8.0, bounds=(0, 50), step=1, label="Price", doc="Of a new machine.")

    def build(self):
        names = ["new", *(f"worn {grade}" for grade in range(1, self.grades))]
        rows = []
        for grade, name in enumerate(names):
            income = 10 * (1 - grade / (self.grades - 1))
            worse = names[min(grade + 1, self.grades - 1)]
            rows += [(name, "run", name, 1 - self.wear, income)]
            rows += [(name, "run", worse, self.wear, income)]
            if grade > 0:
                rows += [(name, "replace", "new", 1, -self.price)]
        return from_transitions(rows, start="new")
