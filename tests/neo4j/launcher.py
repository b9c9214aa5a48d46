"""A real Neo4j on loopback. `python -m tests.neo4j.launcher FOLDER` serves one for a person."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

from neo4j import GraphDatabase

from memex_v1.knowledge.storage.config import StoreConfig

HERE = Path(__file__).resolve().parent
JARS = HERE.parents[1] / ".cache" / "neo4j" / "lib"
PASSWORD = "only-for-tests"
SETTINGS = """\
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
server.memory.pagecache.size=512m
dbms.security.auth_enabled=true
dbms.security.auth_max_failed_attempts=0
dbms.usage_report.enabled=false
db.tx_log.preallocate=false
"""


class Neo4j:
    """It keeps its folder and its port from one `start` to the next."""

    def __init__(self, folder, heap="1g", is_brief=False):
        self.folder, self.port = Path(folder).resolve(), free_port()
        self._flags, self._settings = [f"-Xmx{heap}", "-XX:+UseSerialGC"], SETTINGS
        if is_brief:  # so that neither better machine code nor better plans would pay
            self._flags.append("-XX:TieredStopAtLevel=1")
            self._settings += "dbms.cypher.min_replan_interval=1h\n"
        self.store_config = StoreConfig(f"bolt://127.0.0.1:{self.port}", "neo4j", PASSWORD)
        self.process = None

    @property
    def environment(self):
        return {
            "NEO4J_URI": self.store_config.uri,
            "NEO4J_USER": "neo4j",
            "NEO4J_PASSWORD": PASSWORD,
        }

    def start(self):
        """Returns once it serves."""
        if not JARS.is_dir():
            raise RuntimeError(f"Neo4j's jars are not in {JARS}. Run `make test-neo4j`.")
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "neo4j.conf").write_text(self._settings.format(port=self.port))
        with (log := self.folder / "java.log").open("a") as errors:
            self.process = subprocess.Popen(
                ["java", *self._flags, "-cp", JARS / "*", HERE / "Launcher.java", self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | self.environment,
            )
        if b"ready\n" not in self.process.stdout:
            raise RuntimeError(f"Neo4j did not start:\n{log.read_text()}")
        self.cypher("RETURN 1")  # the first answer takes seconds, which memex would not wait for
        return self

    def kill(self):
        with self.process as process:
            process.kill()

    close = kill

    def cypher(self, query, **values):
        """As a person would ask, with no part of memex."""
        with (
            GraphDatabase.driver(self.store_config.uri, auth=("neo4j", PASSWORD)) as driver,
            driver.session(notifications_min_severity="OFF") as session,
        ):
            return session.run(query, values).data()

    def empty(self):
        self.cypher(
            "MATCH (n) WHERE NOT n:MemexSchema CALL (n) { DETACH DELETE n } IN TRANSACTIONS"
        )

    def freeze(self):
        """It then takes connections and answers none."""
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


if __name__ == "__main__":
    with closing(Neo4j(sys.argv[1]).start()) as neo4j, suppress(KeyboardInterrupt):
        print(
            *(f"{name}={value}" for name, value in neo4j.environment.items()), sep="\n", flush=True
        )
        neo4j.process.wait()
