"""The `kafka` section of the settings. It holds no secret, only the names of environment variables."""

import re
from typing import Annotated, Any, Literal

from msgspec import Meta

from ..models.errors import InputError
from ..models.section import Section
from ..models.units import DAY_S
from .times import parse_time_ms

Name = Annotated[str, Meta(pattern=r"^[A-Za-z0-9._-]{1,200}\Z")]
Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\Z")]
Seconds = Annotated[float, Meta(ge=0, le=7 * DAY_S)]

VARIABLE_REFERENCE = re.compile(r"\$\{env:(\w+)\}")

_ADDRESS = re.compile(r"[^\s,/@]+:\d{1,5}")
_SECRET_PROPERTY = re.compile(r"password|secret|jaas|\.key$")


class Security(Section, frozen=True):
    """SASL and TLS, in a form that both Flink's client and Python's can take. The files are PEM."""

    protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    username: Annotated[str, Meta(pattern=r'^[^"\\]+\Z')] | None = None
    password_env: Variable = "KAFKA_PASSWORD"
    ca_file: str | None = None
    certificate_file: str | None = None
    """The client's private key and certificate chain."""
    key_password_env: Variable | None = None

    def __post_init__(self) -> None:
        if self.uses_sasl != (self.username is not None):
            raise ValueError("a username and the protocol SASL_SSL or SASL_PLAINTEXT go together")
        if (self.ca_file or self.certificate_file) and not self.protocol.endswith("SSL"):
            raise ValueError("certificates need the protocol SSL or SASL_SSL")

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")


class KafkaSettings(Section, frozen=True):
    """Where posts come from, and how time is told from them."""

    brokers: str | None = None
    topic: Name | None = None
    group: Name | None = None
    start: Any = "earliest"  # YAML makes a datetime of a time without quotes
    end: Any = None
    lateness_s: Seconds = 30.0
    """How far a post may be behind the newest in its partition. Every alert waits this long."""
    future_tolerance_s: Seconds = 60.0
    """How far a post may be ahead of its Kafka timestamp."""
    quiet_s: Annotated[float, Meta(ge=1, le=7 * DAY_S)] = 10.0
    """How long a partition must be seen to have nothing new before time goes on without it."""
    security: Security = Security()
    properties: dict[str, str | int | float | bool] = {}  # noqa: RUF012 (msgspec copies it)
    """Further properties for Flink's Kafka clients."""

    def __post_init__(self) -> None:
        if self.brokers is not None and not all(map(_ADDRESS.fullmatch, self.brokers.split(","))):
            raise ValueError("brokers must be HOST:PORT, or several of those with commas between them")
        _check_position("start", self.start, ("earliest", "latest", "committed"))
        if self.end is not None:
            _check_position("end", self.end, ("latest",))
        for name, value in self.properties.items():
            if _SECRET_PROPERTY.search(name) and not VARIABLE_REFERENCE.search(str(value)):
                raise ValueError(f"{name} would reach Flink's logs: give its secret as ${{env:VARIABLE}}")

    def require_topic(self) -> str:
        if not (self.brokers and self.topic):
            raise InputError("give both --kafka HOST:PORT and --topic T, or kafka.brokers and kafka.topic")
        return self.topic

    @property
    def name(self) -> str:
        """Of the consumer group, the Flink job and its transactions. Two running jobs must not share it."""
        return self.group or f"quadwatch-{self.topic}"

    @property
    def until_end(self) -> bool:
        return self.end is not None


def _check_position(setting: str, value: object, words: tuple[str, ...]) -> None:
    try:
        if value not in words:
            parse_time_ms(str(value))
    except ValueError as error:
        raise ValueError(
            f"{setting} must be {', '.join(words)} or a time, and {value} is not: {error}"
        ) from None
