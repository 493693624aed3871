"""Runs generated programs with every sample of inputs. Each gives the errors it raised, as `Class: message`.

A cluster client gets the three primaries. A standalone client gets the single node, so that only slots can fail it.
"""

import json
import os
import runpy
import subprocess
import tempfile
from pathlib import Path

import redis
from cluster import HOST
from maven import classpath
from program_plans import SAMPLES

JEDIS = "redis.clients:jedis:8.0.2"
JAVA_SECONDS = 600
RUNNER = """
import java.lang.reflect.*;
import java.util.*;
import org.json.*;
import redis.clients.jedis.*;

public class Runner {
    public static void main(String[] arguments) throws Exception {
        Locale.setDefault(Locale.US);
        var job = new JSONObject(new String(System.in.readAllBytes(), "UTF-8"));
        var node = new HostAndPort(job.getString("host"), job.getInt("node"));
        var seed = new HostAndPort(job.getString("host"), job.getInt("cluster"));
        var single = new Jedis(node);
        var cluster = RedisClusterClient.create(seed);
        var clients = Map.of(
            Jedis.class, single, RedisClient.class, RedisClient.create(node),
            JedisCluster.class, new JedisCluster(seed), RedisClusterClient.class, cluster);
        var results = new JSONArray();
        for (Object name : job.getJSONArray("programs")) {
            Method entry = Arrays.stream(Class.forName((String) name).getMethods())
                .filter(method -> method.getName().equals("enter")).findAny().orElseThrow();
            var errors = new JSONArray();
            for (Object sample : job.getJSONArray("samples").toList()) {
                var values = new ArrayList<Object>((List<?>) sample);
                values.add(0, clients.get(entry.getParameterTypes()[0]));
                try {
                    entry.invoke(null, values.toArray());
                } catch (InvocationTargetException error) {
                    errors.put(error.getCause().toString());
                }
            }
            results.put(errors);
            single.flushAll();
            cluster.flushAll();
        }
        System.out.write(results.toString().getBytes("UTF-8"));
        System.out.flush();
        System.exit(0);
    }
}
"""


def run_python(programs: list[Path], cluster_port: int, node_port: int) -> list[list[str]]:
    results = []
    with redis.Redis(HOST, node_port) as single, redis.RedisCluster(HOST, cluster_port) as cluster:
        for program in programs:
            entry = runpy.run_path(str(program))["enter"]
            client = cluster if entry.__annotations__["r"] is redis.RedisCluster else single
            errors = []
            for sample in SAMPLES:
                try:
                    entry(client, *sample)
                except Exception as error:  # noqa: BLE001 - the comparison tells refusals from broken programs
                    errors.append(f"{type(error).__name__}: {error}")
            results.append(errors)
            client.flushall()
    return results


def run_java(programs: list[Path], cluster_port: int, node_port: int) -> list[list[str]]:
    jars = classpath(JEDIS)
    names = [program.stem for program in programs]
    job = {"host": HOST, "cluster": cluster_port, "node": node_port, "programs": names, "samples": SAMPLES}
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    with tempfile.TemporaryDirectory(prefix="slotlint-classes-") as classes:
        runner = Path(classes, "Runner.java")
        runner.write_text(RUNNER)
        # Inline concatenation spares the JVM from linking a call site for each `+`.
        javac = ["javac", *(f"-J{each}" for each in quick), "-XDstringConcat=inline", "-encoding", "UTF-8", "-nowarn"]
        subprocess.run([*javac, "-proc:none", "-cp", jars, "-d", classes, runner, *programs], check=True)
        java = ["java", *quick, "-cp", f"{classes}{os.pathsep}{jars}", "Runner"]
        output = subprocess.check_output(java, input=json.dumps(job).encode(), timeout=JAVA_SECONDS)
    results: list[list[str]] = json.loads(output)
    return results
