"""What every policy has in common."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic

from paperpace_strategies.evaluation.summary import Gate
from paperpace_strategies.features.samples import Samples
from paperpace_strategies.models.base import AnyModel, Learned, Needs, S
from paperpace_strategies.plan.table import SettingsTable
from paperpace_strategies.state import Stateful


class Policy(Stateful, ABC, Generic[S]):
    """Decides when a model updates, and on which samples."""

    Settings: ClassVar[type[SettingsTable]] = SettingsTable
    """Those that it owns."""
    opaque = False
    """Whether it has state that `saved` cannot name."""

    def __init__(self, settings: S) -> None:
        self.settings = settings

    def needs(self) -> Needs:
        """Raises ValueError if it cannot run here."""
        return Needs()

    def begin(self, reference_loss: float) -> None:
        """Called when the warm-up ends."""

    @property
    def memory(self) -> int:
        """How many of the newest samples an update may use."""
        return 0

    @property
    def gate(self) -> Gate | None:
        """The state of the policy's gate, if it has one."""
        return None

    @abstractmethod
    def learn(self, model: AnyModel, samples: Samples, start: int) -> Learned:
        """Test, then train, on each sample from `start` on. The earlier ones are the memory."""
