FROM python:3.13.5-slim

# Code compiled for a generic processor stays valid on whichever machine runs the image.
ENV PATH=/opt/tdlab/bin:$PATH \
    PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    NUMBA_CACHE_DIR=/tmp/tdlab \
    NUMBA_CPU_NAME=generic

COPY container-pins.txt /tmp/
RUN python -m venv /opt/tdlab && pip install --requirement /tmp/container-pins.txt

COPY . /tmp/source
RUN pip install --no-deps /tmp/source && pip check && rm -r /tmp/source \
    && useradd --create-home --uid 1000 tdlab \
    && install --directory --owner tdlab /var/cache/tdlab

USER 1000
WORKDIR /home/tdlab
RUN NUMBA_CACHE_DIR=/var/cache/tdlab tdlab compile

EXPOSE 5006
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD path=$(echo "/$TDLAB_PREFIX/liveness" | tr -s /) && no_proxy=127.0.0.1 \
        python -c "import sys, urllib.request as r; r.urlopen(sys.argv[1])" "http://127.0.0.1:5006$path"
# Numba reads only a cache that it could also write, and the file system may be read-only.
ENTRYPOINT ["sh", "-c", "cp -r /var/cache/tdlab /tmp && exec tdlab serve --address 0.0.0.0 --no-browser \"$@\"", "tdlab"]
