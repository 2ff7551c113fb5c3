"""The deployment files repeat what they cannot include. These tests keep the copies equal."""

import re
from importlib.metadata import version
from importlib.resources import files

import pytest
import yaml
from quadwatch.formats.settings_file import convert_settings
from quadwatch.jobs.processes import WORKER_ENVIRONMENT
from quadwatch.jobs.settings import RunSettings

CONF = files("quadwatch.flink_conf")


def text_of(name):
    return (CONF / name).read_text()


def properties(text):
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@pytest.fixture(scope="module")
def manifest():
    found = {each["kind"]: each for each in yaml.safe_load_all(text_of("kubernetes.yaml"))}
    found["FlinkDeployment"], found["photos"] = found["List"]["items"]
    return found


def test_the_manifest_has_the_options_and_the_log_of_any_cluster(manifest):
    spec = manifest["FlinkDeployment"]["spec"]
    options = yaml.load(text_of("cluster.yaml"), yaml.BaseLoader)
    assert options.pop("taskmanager.memory.process.size") == spec["taskManager"]["resource"]["memory"]
    del options["jobmanager.memory.process.size"]
    assert options.items() <= spec["flinkConfiguration"].items()
    log = spec["logConfiguration"]["log4j-console.properties"]
    assert properties(log) == properties(text_of("log4j-console.properties"))


def test_the_manifest_holds_valid_settings(manifest):
    values = yaml.safe_load(manifest["ConfigMap"]["data"]["settings.yaml"])
    settings = convert_settings(values, RunSettings, "kubernetes.yaml")
    assert settings.job.parallelism == manifest["FlinkDeployment"]["spec"]["job"]["parallelism"]
    assert settings.photos.parallelism == manifest["photos"]["spec"]["job"]["parallelism"]


def test_the_photo_job_is_deployed_as_the_other_is(manifest):
    text, photos = (manifest[name]["spec"]["job"]["args"] for name in ("FlinkDeployment", "photos"))
    assert photos == [*text, "--photo-job"]


def test_the_image_and_the_manifest_name_the_installed_flink(manifest):
    flink, spec = version("apache-flink"), manifest["FlinkDeployment"]["spec"]
    assert f"FROM flink:{flink}-" in text_of("Dockerfile")
    assert spec["job"]["jarURI"].endswith(f"/flink-python-{flink}.jar")
    assert spec["flinkVersion"] == "v{}_{}".format(*flink.split("."))


def test_the_image_gives_workers_their_environment():
    variables = dict(re.findall(r"(\w+)=(\S+)", text_of("Dockerfile")))
    assert WORKER_ENVIRONMENT.items() <= variables.items()


def test_compose_publishes_on_loopback_only():
    services = yaml.safe_load(text_of("compose.yaml"))["services"].values()
    assert {port.split(":")[0] for service in services for port in service.get("ports", [])} == {"127.0.0.1"}
