import java.text.MessageFormat;
import java.util.List;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;

/** Usage: java Loyalty.java HOST PORT USER_ID */
public class Loyalty {
    private static final String REWARD =
            "if redis.call('EXISTS', KEYS[1]) == 1 then return redis.call('INCRBY', KEYS[2], ARGV[1]) end";

    private final JedisCluster jedis;

    Loyalty(JedisCluster jedis) {
        this.jedis = jedis;
    }

    private static String points(String member) {
        return MessageFormat.format("user:{0}:points", member);
    }

    void reward(String member, int amount) {
        jedis.eval(REWARD, List.of("user:" + member + ":order", points(member)), List.of(String.valueOf(amount)));
    }

    List<String> card(String member) {
        return jedis.mget(String.format("user:%s:profile", member), points(member));
    }

    public static void main(String[] args) {
        try (JedisCluster jedis = new JedisCluster(new HostAndPort(args[0], Integer.parseInt(args[1])))) {
            Loyalty loyalty = new Loyalty(jedis);
            loyalty.reward(args[2], 10);
            System.out.println(loyalty.card(args[2]));
        }
    }
}
