FROM python:3.11-slim-bookworm AS base

FROM base AS build
WORKDIR /source
COPY . .
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel . \
    && python -m venv /opt/ragchat \
    && /opt/ragchat/bin/pip install --no-cache-dir --constraint constraints.txt "$(ls /wheel/*.whl)[s3,old-office]"

FROM base
# The model hub and chat servers are checked against the system's certificates.
# rclone reaches drives and shares.
# Tesseract reads scans. Add a package such as tesseract-ocr-deu for each language besides English.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates rclone tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home ragchat \
    && install --directory --owner ragchat --group ragchat --mode 700 /data /cache
COPY --from=build /opt/ragchat /opt/ragchat
# Downloaded and converted models both go under XDG_CACHE_HOME.
ENV PATH=/opt/ragchat/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    RAGCHAT_DATA_DIR=/data \
    XDG_CACHE_HOME=/cache
USER 10001
WORKDIR /home/ragchat
VOLUME ["/data", "/cache"]
EXPOSE 8000
CMD ["ragchat", "serve", "--host", "0.0.0.0"]
