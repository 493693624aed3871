import java.time.YearMonth;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;

/** Three ways that work. */
class MonthlyCacheFixed {
    private static final DateTimeFormatter MONTH = DateTimeFormatter.ofPattern("MM/yyyy");

    private RedisUtil redisUtil;

    void clearKeyByKey(int months) {
        for (String key : recentKeys("biz:module:monthly:data:", months)) {
            redisUtil.del(key);
        }
    }

    /** A family with one key a month is small enough for one slot. */
    void clearTaggedFamily(int months) {
        redisUtil.del(recentKeys("{biz:module:monthly:data}:", months).toArray(new String[0]));
    }

    void clearByIndex() {
        for (String key : redisUtil.smembers("biz:module:monthly:index")) {
            redisUtil.del(key);
        }
    }

    private List<String> recentKeys(String prefix, int months) {
        List<String> keys = new ArrayList<>();
        for (int back = 0; back < months; back++) {
            keys.add(prefix + YearMonth.now().minusMonths(back).format(MONTH));
        }
        return keys;
    }
}
