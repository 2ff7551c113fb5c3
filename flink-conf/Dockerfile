# Flink with Quadwatch, its models and its Kafka connector, so that nothing is fetched at run time.
# From the top of the repository: docker build -f flink-conf/Dockerfile -t quadwatch .

# The same version as apache-flink in constraints.txt. Its Ubuntu has Python 3.12.
FROM flink:2.2.1-java17

USER 0
RUN apt-get update \
    && apt-get install -y --no-install-recommends maven python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/quadwatch \
    && install -d -o flink -g flink /var/cache/quadwatch /var/lib/quadwatch

# Flink starts its workers as `python`. Each gets one thread in every library: parallelism is Flink's job.
ENV PATH=/opt/quadwatch/bin:$PATH \
    QUADWATCH_CACHE=/var/cache/quadwatch \
    HF_HOME=/var/cache/quadwatch/huggingface \
    OMP_NUM_THREADS=1 \
    OPENBLAS_NUM_THREADS=1 \
    MKL_NUM_THREADS=1 \
    NUMBA_NUM_THREADS=1 \
    MALLOC_ARENA_MAX=1 \
    MALLOC_MMAP_MAX_=0 \
    MALLOC_TRIM_THRESHOLD_=536870912 \
    TOKENIZERS_PARALLELISM=false

COPY . /tmp/source
RUN pip install --no-cache-dir --constraint /tmp/source/constraints.txt /tmp/source \
    && rm -rf /tmp/source

COPY --chown=flink:flink flink-conf/cluster.yaml flink-conf/log4j-console.properties /opt/flink/conf/
# By number, so that Kubernetes can tell that the user flink is not root.
USER 9999
RUN cat /opt/flink/conf/cluster.yaml >> /opt/flink/conf/config.yaml \
    && quadwatch setup \
    && python -c 'from quadwatch.jobs.jars import ensure_jars; ensure_jars("connector")' \
    && rm -rf /opt/flink/.m2 "$HF_HOME"/hub/models--sentence-transformers--*

# After the set-up, so that the key for pseudonyms is made on the state volume and not baked into the image.
ENV XDG_CONFIG_HOME=/var/lib/quadwatch/config \
    HF_HUB_OFFLINE=1
