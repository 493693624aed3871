import glide.api.*;
import glide.api.models.*;
import glide.api.models.configuration.*;
import io.lettuce.core.RedisURI;
import io.vertx.core.Vertx;
import io.vertx.redis.client.*;
import java.util.*;
import org.redisson.Redisson;
import org.redisson.api.*;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.redisson.spring.data.connection.RedissonConnectionFactory;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.*;
import redis.clients.jedis.*;

/** The real clients, under the names that java_clients.py has for them. Each connects on first use. */
final class Subjects {
    interface Body {
        /** Makes calls on the object, and returns their unfinished results. */
        Object call(Object root) throws Exception;
    }

    interface Subject {
        /** Runs the body directly or in a group of commands, and throws whatever the calls throw. */
        void within(String group, Body body) throws Exception;
    }

    private final Map<String, Subject> connected = new HashMap<>();
    private final String host;
    private final int cluster;
    private final int node;

    Subjects(String host, int cluster, int node) {
        this.host = host;
        this.cluster = cluster;
        this.node = node;
    }

    Subject get(String name) throws Exception {
        if (!connected.containsKey(name)) {
            connected.put(name, connect(name));
        }
        return connected.get(name);
    }

    private Subject connect(String name) throws Exception {
        return switch (name) {
            case "Jedis" -> jedis();
            case "Jedis RedisClient" -> jedis(RedisClient.create(host, node));
            case "JedisCluster" -> jedis(new JedisCluster(new HostAndPort(host, cluster)));
            case "jedis.RedisClusterClient" -> jedis(RedisClusterClient.create(new HostAndPort(host, cluster)));
            case "lettuce" -> lettuce();
            case "lettuce-node" -> plain(lettuceCluster(node).getConnection(host, node).sync());
            case "lettuce-cluster" -> plain(lettuceCluster(cluster).sync());
            case "lettuce-cluster async" -> plain(lettuceCluster(cluster).async());
            case "lettuce-cluster reactive" -> plain(lettuceCluster(cluster).reactive());
            case "spring-reactive" -> plain(new ReactiveStringRedisTemplate(springOnLettuce()));
            case "redisson" -> redisson(redissonCluster());
            case "redisson-single-server" -> redisson(redissonNode());
            case "vertx" -> vertx(new RedisOptions(), node, false);
            case "vertx-cluster" -> vertx(vertxCluster(), cluster, false);
            case "vertx-cluster-with-transactions" ->
                vertx(vertxCluster().setClusterTransactions(RedisClusterTransactions.SINGLE_NODE), cluster, false);
            case "vertx-cluster Redis" -> vertx(vertxCluster(), cluster, true);
            case "GlideClient" -> glide(false);
            case "GlideClusterClient" -> glide(true);
            default -> name.endsWith(" connection") ? connection(factory(name.split(" ")[0])) : template(factory(name));
        };
    }

    private static Subject plain(Object root) {
        return (group, body) -> Driver.finish(body.call(root));
    }

    private Subject jedis() {
        return (group, body) -> {
            try (var jedis = new Jedis(host, node)) {
                if (group.equals("direct")) jedis(jedis, body);
                else jedis(group.equals("pipeline") ? jedis.pipelined() : jedis.multi(), body);
            }
        };
    }

    private static Subject jedis(UnifiedJedis jedis) {
        return (group, body) -> {
            if (group.equals("direct")) jedis(jedis, body);
            else jedis(group.equals("pipeline") ? jedis.pipelined() : jedis.multi(), body);
        };
    }

    private static void jedis(Object root, Body body) throws Exception {
        Object results;
        try (var group = root instanceof PipeliningBase ? (AutoCloseable) root : null) {
            results = body.call(root);
            if (group instanceof AbstractTransaction transaction) {
                transaction.exec();
            }
        }
        Driver.finish(results);
    }

    private Subject lettuce() {
        var commands = io.lettuce.core.RedisClient.create(RedisURI.create(host, node)).connect().sync();
        return (group, body) -> {
            if (group.equals("direct")) {
                Driver.finish(body.call(commands));
                return;
            }
            commands.multi();
            body.call(commands);
            commands.exec();
        };
    }

    private io.lettuce.core.cluster.api.StatefulRedisClusterConnection<String, String> lettuceCluster(int port) {
        return io.lettuce.core.cluster.RedisClusterClient.create(RedisURI.create(host, port)).connect();
    }

    private RedisConnectionFactory factory(String client) {
        return switch (client) {
            case "spring-on-lettuce" -> springOnLettuce();
            case "spring-on-jedis" -> started(new JedisConnectionFactory(springCluster()));
            case "spring-on-redisson" -> new RedissonConnectionFactory(redissonCluster());
            case "spring-standalone" -> started(new LettuceConnectionFactory(host, node));
            default -> throw new IllegalArgumentException(client);
        };
    }

    private LettuceConnectionFactory springOnLettuce() {
        return started(new LettuceConnectionFactory(springCluster()));
    }

    private RedisClusterConfiguration springCluster() {
        return new RedisClusterConfiguration(List.of(host + ":" + cluster));
    }

    private static <T extends org.springframework.context.Lifecycle> T started(T factory) {
        factory.start();
        return factory;
    }

    private static Subject template(RedisConnectionFactory factory) {
        var template = new StringRedisTemplate(factory);
        return (group, body) -> {
            var session = new SessionCallback<Object>() {
                @Override
                public <K, V> Object execute(RedisOperations<K, V> operations) {
                    try {
                        if (group.equals("transaction")) operations.multi();
                        Driver.finish(body.call(operations));
                        return group.equals("transaction") ? operations.exec() : null;
                    } catch (Exception failure) {
                        throw new IllegalStateException(failure);
                    }
                }
            };
            switch (group) {
                case "direct" -> Driver.finish(body.call(template));
                case "pipeline" -> template.executePipelined(session);
                default -> template.execute(session);
            }
        };
    }

    private static Subject connection(RedisConnectionFactory factory) {
        return (group, body) -> {
            try (var connection = factory.getConnection()) {
                Driver.finish(body.call(connection));
            }
        };
    }

    private RedissonClient redissonCluster() {
        var config = new Config().setCodec(StringCodec.INSTANCE);
        config.useClusterServers().addNodeAddress("redis://" + host + ":" + cluster);
        return Redisson.create(config);
    }

    private RedissonClient redissonNode() {
        var config = new Config().setCodec(StringCodec.INSTANCE);
        config.useSingleServer().setAddress("redis://" + host + ":" + node);
        return Redisson.create(config);
    }

    private static Subject redisson(RedissonClient client) {
        return (group, body) -> {
            if (group.equals("direct")) {
                Driver.finish(body.call(client));
            } else if (group.equals("transaction")) {
                RTransaction transaction = client.createTransaction(TransactionOptions.defaults());
                Driver.finish(body.call(transaction));
                transaction.commit();
            } else {
                var mode = BatchOptions.ExecutionMode.valueOf(group.equals("pipeline") ? "IN_MEMORY" : group);
                RBatch batch = client.createBatch(BatchOptions.defaults().executionMode(mode));
                Object results = body.call(batch);
                batch.execute();
                Driver.finish(results);
            }
        };
    }

    private static RedisOptions vertxCluster() {
        return new RedisOptions().setType(RedisClientType.CLUSTER);
    }

    private Subject vertx(RedisOptions options, int port, boolean raw) {
        options.setConnectionString("redis://" + host + ":" + port);
        Redis client = Redis.createClient(Vertx.vertx(), options);
        return (group, body) -> {
            if (group.equals("direct")) {
                Driver.finish(body.call(raw ? client : RedisAPI.api(client)));
            } else if (group.equals("batch")) {
                var batch = new VertxBatch(new ArrayList<>());
                body.call(batch);
                client.batch(batch.requests()).await();
            } else {
                RedisConnection connection = client.connect().await();
                try {
                    RedisAPI api = RedisAPI.api(connection);
                    if (group.equals("transaction")) api.multi().await();
                    Driver.finish(body.call(api));
                    if (group.equals("transaction")) api.exec().await();
                } finally {
                    connection.close();
                }
            }
        };
    }

    record VertxBatch(List<Request> requests) {
        public void setnx(String key, String value) {
            requests.add(Values.request("SETNX", key, value));
        }
    }

    private Subject glide(boolean clustered) throws Exception {
        // Its native logger writes to standard output, which carries the replies.
        glide.api.logging.Logger.init(glide.api.logging.Logger.Level.OFF);
        var address = NodeAddress.builder().host(host).port(clustered ? cluster : node).build();
        var forCluster = GlideClusterClientConfiguration.builder().address(address).requestTimeout(5000).build();
        var forNode = GlideClientConfiguration.builder().address(address).requestTimeout(5000).build();
        BaseClient client =
                clustered ? GlideClusterClient.createClient(forCluster).get() : GlideClient.createClient(forNode).get();
        return (group, body) -> {
            if (group.equals("direct")) {
                Driver.finish(body.call(client));
                return;
            }
            boolean atomic = group.equals("transaction");
            Object batch = clustered ? new ClusterBatch(atomic) : new Batch(atomic);
            if (body.call(batch).equals(List.of())) return;
            if (clustered) ((GlideClusterClient) client).exec((ClusterBatch) batch, true).get();
            else ((GlideClient) client).exec((Batch) batch, true).get();
        };
    }
}
