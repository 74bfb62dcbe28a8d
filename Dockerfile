# Three targets: catalog, compiler and hosting. `make images` builds them all.
# The classic builder runs every stage above its target, so the frameworks come last.
ARG PYTHON_IMAGE=python:3.11-slim

FROM $PYTHON_IMAGE AS tools
COPY pyproject.toml constraints.txt /src/
RUN cd /src && pip install --quiet --no-cache-dir --constraint constraints.txt uv hatchling \
 && pins() { uv pip compile pyproject.toml --quiet --constraint constraints.txt --no-header --no-annotate "$@"; } \
 && pins --extra tracing --output-file /services.txt \
 && pins --extra tracing --extra frameworks --output-file /hosting.txt

FROM tools AS code
COPY . /src/
RUN pip install --quiet --no-cache-dir --no-deps --no-build-isolation --prefix /moot /src

# The root is read-only when it runs, so bytecode is compiled here, the standard library's too.
FROM $PYTHON_IMAGE AS libraries
COPY --from=tools /services.txt /usr/local/share/moot/
RUN useradd --uid 1000 --user-group --home-dir /tmp --no-create-home moot \
 && pip install --quiet --no-cache-dir --no-deps --requirement /usr/local/share/moot/services.txt \
 && python -m compileall -q -x '/(tests?|site-packages)/' "$(python -c 'import os; print(os.path.dirname(os.__file__))')"
ENV HOST=0.0.0.0 PORT=3000 MOOT_LOG_FORMAT=json MOOT_DATA_DIR=/tmp/moot HOME=/tmp PYTHONUNBUFFERED=1
EXPOSE 3000
ENTRYPOINT ["moot"]

FROM libraries AS service
COPY --from=code /moot /usr/local
USER 1000:1000

FROM service AS catalog
CMD ["serve", "catalog"]

FROM service AS compiler
CMD ["serve", "compiler"]

# Also the image of an agent's Kubernetes Job. What a killed agent leaves behind falls to process 1, and tini reaps it.
FROM libraries AS hosting
COPY --from=tools /hosting.txt /usr/local/share/moot/
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends tini && rm -r /var/lib/apt/lists/* \
 && pip install --quiet --no-cache-dir --no-deps --requirement /usr/local/share/moot/hosting.txt
ENTRYPOINT ["tini", "--", "moot"]
CMD ["serve", "hosting"]
USER 1000:1000
COPY --from=code /moot /usr/local
