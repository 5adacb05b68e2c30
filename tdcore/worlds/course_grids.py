"""Grids of the kind that AI courses use. A cell pays as it is left, and so does an exit."""

from tdcore.backend.caching import cached_property
from tdcore.settings import Number
from tdcore.worlds.map_text import read_map, write_exit
from tdcore.worlds.maps import SLIP, Layout, MapWorld, reward_setting


class CourseGrid(MapWorld):
    chapter = 3
    time_limit = 1000
    usual_gamma = 0.9

    slip = SLIP.with_default(0.2)
    step_reward = reward_setting(0.0, "step", doc="The living reward: what a free cell pays.")

    def drawing(self) -> str:
        raise NotImplementedError

    @cached_property
    def layout(self) -> Layout:
        rows, exits = read_map(self.drawing())
        return Layout(rows, self.step_reward, {}, self.slip, exits=exits, paid_on_leaving=True)


class FourByThree(CourseGrid):
    """Russell & Norvig's world. With no step reward and γ = 0.9 it is CS188's BookGrid."""

    title = "4 × 3 world"
    usual_gamma = 1.0

    step_reward = CourseGrid.declared()["step_reward"].with_default(-0.04)
    exit_reward = Number(
        1.0,
        bounds=(0.001, 1e9),
        softbounds=(1, 100),
        group="Rewards",
        label="Exit reward",
        doc="The upper exit pays this, and the lower one costs as much.",
    )

    def drawing(self) -> str:
        return f"""
            . . . {write_exit(self.exit_reward)}
            . # . {write_exit(-self.exit_reward)}
            S . . .
        """


class BridgeGrid(CourseGrid):
    """A small prize close by, and a large one across a bridge with no rails."""

    title = "Bridge grid"

    def drawing(self) -> str:
        return """
             # # -40 -40 -40 -40   #
            +2 S   .   .   .   . +15
             # # -40 -40 -40 -40   #
        """


class DiscountGrid(CourseGrid):
    """A near exit and a far one, each with a short way along a drop and a long way round."""

    title = "Discount grid"

    def drawing(self) -> str:
        return """
              .   .   .   .   .   .
              .   #   .   #   #   .
              .   #  +2   #   # +12
              S   .   .   .   .   .
              # -12 -12 -12 -12 -12
        """
