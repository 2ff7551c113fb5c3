"""What a live photo job is called, and what it reads."""

from msgspec.structs import replace

from ..formats.kafka_settings import KafkaSettings
from ..models.codec import STATE_VERSION
from .cluster import PHOTO_SOURCE_PARAMETER, STATE_VERSION_PARAMETER
from .settings import RunSettings


def photo_job_name(job_name: str) -> str:
    return f"{job_name}-photos"


def photo_kafka(settings: RunSettings) -> KafkaSettings:
    """With no saved state the job goes on from its group's offsets, so that it scores nothing twice."""
    kafka, topic = settings.kafka, settings.live_output().updates_topic
    return replace(kafka, topic=topic, group=photo_job_name(kafka.name), start="committed", end=None)


def photo_source(settings: RunSettings) -> str:
    """The uid of the job's source. State that was saved under another one is of no use."""
    topic = settings.live_output().updates_topic
    return f"topic-{topic}" if topic else "folder"


def photo_job_parameters(settings: RunSettings) -> dict[str, str]:
    """The cluster shows these, and by them an upgrade tells whether it can keep the job's state."""
    return {PHOTO_SOURCE_PARAMETER: photo_source(settings), STATE_VERSION_PARAMETER: str(STATE_VERSION)}
