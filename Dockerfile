# Atheris has wheels for x86-64 Linux only; other machines run this image under emulation. Untested.
#   docker build -t praxis . && docker run --rm -it -u "$(id -u):$(id -g)" -v "$PWD:/project" praxis fuzz
FROM --platform=linux/amd64 python:3.11-slim
COPY pyproject.toml README.md LICENSE /source/
COPY harness /source/harness
COPY mutators /source/mutators
RUN pip install --no-cache-dir /source && rm -r /source
WORKDIR /project
ENTRYPOINT ["praxis"]
