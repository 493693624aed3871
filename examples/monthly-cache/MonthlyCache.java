import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import redis.clients.jedis.JedisCluster;

/** Three ways to clear a cache that fail on a cluster. The source of RedisUtil is in another repository. */
class MonthlyCache {
    private static final String PREFIX = "biz:module:monthly:data:";
    private static final DateTimeFormatter MONTH = DateTimeFormatter.ofPattern("MM/yyyy");

    private final RedisUtil redisUtil;

    MonthlyCache(JedisCluster cluster) {
        redisUtil = new RedisUtil(cluster);
    }

    void clearByScan() {
        List<String> found = redisUtil.scan(PREFIX, 100);
        redisUtil.del(found.toArray(new String[0]));
    }

    void clearRecent(int months) {
        redisUtil.del(recentKeys(months).toArray(new String[0]));
    }

    private List<String> recentKeys(int months) {
        List<String> keys = new ArrayList<>();
        for (int back = 0; back < months; back++) {
            keys.add(PREFIX + YearMonth.now().minusMonths(back).format(MONTH));
        }
        return keys;
    }
}
