import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;

import glide.api.models.commands.geospatial.GeoSearchOrigin;
import glide.api.models.commands.geospatial.GeoSearchShape;
import io.lettuce.core.*;
import java.lang.reflect.*;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.redisson.api.options.KeysScanOptions;
import org.redisson.api.queue.DequeMoveArgs;
import org.springframework.data.redis.connection.RedisGeoCommands;
import org.springframework.data.redis.connection.stream.StreamOffset;
import org.springframework.data.redis.core.*;
import org.springframework.data.redis.core.query.*;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.serializer.*;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.params.*;

/** Turns the text, lists and maps of a request into arguments of the types that a method wants. */
final class Values {
    private static final String FILLER = "1";

    /** Types that hold one key or one script. */
    private static final Map<Class<?>, Function<String, Object>> TEXTS = Map.ofEntries(
            entry(String.class, text -> text),
            entry(Object.class, text -> text),
            entry(byte[].class, text -> text.getBytes(UTF_8)),
            entry(ByteBuffer.class, text -> ByteBuffer.wrap(text.getBytes(UTF_8))),
            entry(glide.api.models.Script.class, text -> new glide.api.models.Script(text, false)),
            entry(RedisScript.class, text -> RedisScript.of(text, Long.class)),
            entry(GeoRadiusStoreParam.class, key -> new GeoRadiusStoreParam().store(key)),
            entry(GeoRadiusStoreArgs.class, key -> new GeoRadiusStoreArgs<String>().withStore(key)),
            entry(XReadArgs.StreamOffset.class, key -> XReadArgs.StreamOffset.from(key, "0")),
            entry(StreamOffset.class, StreamOffset::fromStart),
            entry(glide.api.models.GlideString.class, glide.api.models.GlideString::of),
            entry(SortQuery.class, key -> SortQueryBuilder.sort(key).build()),
            entry(ListOperations.MoveFrom.class, ListOperations.MoveFrom::fromHead),
            entry(ListOperations.MoveTo.class, ListOperations.MoveTo::toHead),
            entry(DequeMoveArgs.class, key -> DequeMoveArgs.pollFirst().addLastTo(key)));

    /** Types that name a command. */
    private static final Map<Class<?>, Function<String, Object>> COMMANDS = Map.of(
            redis.clients.jedis.commands.ProtocolCommand.class, redis.clients.jedis.Protocol.Command::valueOf,
            io.vertx.redis.client.Command.class, name -> request(name).command());

    /** Types that hold several keys. */
    private static final Map<Class<?>, Function<String[], Object>> CARRIERS = Map.of(
            LcsArgs.class, LcsArgs.Builder::keys,
            glide.api.models.commands.WeightAggregateOptions.KeyArray.class,
            glide.api.models.commands.WeightAggregateOptions.KeyArray::new,
            glide.api.models.commands.WeightAggregateOptions.KeysOrWeightedKeys.class,
            glide.api.models.commands.WeightAggregateOptions.KeyArray::new,
            glide.api.models.commands.ScriptOptions.class,
            keys -> glide.api.models.commands.ScriptOptions.builder().keys(List.of(keys)).build(),
            io.vertx.redis.client.Request.class, Values::request);

    private static final Map<Class<?>, Function<String, Object>> PATTERNS = Map.of(
            ScanParams.class, pattern -> new ScanParams().match(pattern),
            ScanArgs.class, ScanArgs.Builder::matches,
            ScanOptions.class, pattern -> ScanOptions.scanOptions().match(pattern).build(),
            KeysScanOptions.class, pattern -> KeysScanOptions.defaults().pattern(pattern));

    private static final Map<Class<?>, Function<Double, Object>> NUMBERS = Map.of(
            int.class, Double::intValue, Integer.class, Double::intValue,
            long.class, Double::longValue, Long.class, Double::longValue,
            double.class, number -> number, Double.class, number -> number);

    /** Options, for the types whose first constant or empty constructor will not do. */
    private static final List<Object> OPTIONS = List.of(
            false,
            TimeUnit.SECONDS,
            Duration.ofSeconds(1),
            String.class,
            new StreamEntryID(),
            io.lettuce.core.ScanCursor.INITIAL,
            ScriptOutputType.INTEGER,
            io.lettuce.core.Consumer.from(FILLER, FILLER),
            io.lettuce.core.Range.unbounded(),
            io.lettuce.core.Limit.unlimited(),
            LMoveArgs.Builder.leftLeft(),
            LMPopArgs.Builder.left(),
            ZPopArgs.Builder.min(),
            GeoSearch.fromMember(FILLER),
            GeoSearch.byRadius(1, GeoArgs.Unit.m),
            new GeoSearchParam().fromMember(FILLER).byRadius(1, redis.clients.jedis.args.GeoUnit.M),
            new ZRangeParams(0, 1),
            new redis.clients.jedis.GeoCoordinate(1, 1),
            RedisSerializer.string(),
            RedisElementWriter.from(RedisSerializer.string()),
            RedisElementReader.from(RedisSerializer.string()),
            org.springframework.data.domain.Range.unbounded(),
            org.springframework.data.redis.connection.Limit.unlimited(),
            org.springframework.data.redis.connection.ReturnType.INTEGER,
            org.springframework.data.redis.connection.stream.Consumer.from(FILLER, FILLER),
            org.springframework.data.redis.connection.stream.StreamReadOptions.empty(),
            RedisGeoCommands.GeoSearchStoreCommandArgs.newGeoSearchStoreArgs(),
            org.springframework.data.redis.domain.geo.GeoReference.fromCoordinate(1, 1),
            org.springframework.data.redis.domain.geo.GeoShape.byRadius(new org.springframework.data.geo.Distance(1)),
            new org.springframework.data.geo.Distance(1),
            new org.springframework.data.geo.Circle(1, 1, 1),
            org.redisson.client.codec.StringCodec.INSTANCE,
            org.redisson.client.protocol.RedisCommands.EVAL_LONG,
            org.redisson.api.geo.GeoSearchArgs.from(1, 1).radius(1, org.redisson.api.geo.GeoUnit.METERS),
            new GeoSearchOrigin.MemberOrigin(FILLER),
            new GeoSearchShape(1, glide.api.models.commands.geospatial.GeoUnit.METERS),
            new glide.api.models.commands.RangeOptions.RangeByIndex(0, 1));

    static List<Driver.Parameter> parameters(Method method) {
        Class<?>[] types = method.getParameterTypes();
        return IntStream.range(0, types.length).mapToObj(index -> {
            boolean variadic = method.isVarArgs() && index == types.length - 1;
            return new Driver.Parameter(shape(variadic ? types[index].componentType() : types[index]), variadic);
        }).toList();
    }

    private static String shape(Class<?> type) {
        if (TEXTS.containsKey(type)) return "text";
        if (CARRIERS.containsKey(type)) return "carrier";
        if (PATTERNS.containsKey(type)) return "pattern";
        if (NUMBERS.containsKey(type)) return "number";
        if (Map.class.isAssignableFrom(type)) return "map";
        if (type.isArray()) return TEXTS.containsKey(type.componentType()) ? "list" : "other";
        if (Iterable.class.isAssignableFrom(type)) return "list";
        return type.getSimpleName().endsWith("Callback") ? "function" : "other";
    }

    static Object[] arguments(Method method, List<Object> values) {
        Type[] types = method.getGenericParameterTypes();
        return IntStream.range(0, types.length).mapToObj(index -> make(types[index], values.get(index))).toArray();
    }

    /** The value as that type. In place of null, a value is made up. */
    private static Object make(Type type, Object value) {
        Class<?> raw = raw(type);
        String text = Objects.toString(value, FILLER);
        List<?> items = value instanceof List<?> list ? list : List.of(FILLER);
        if (raw == StreamOffset.class) return StreamOffset.fromStart(make(argument(type, 0), text));
        // Without one, Redisson chooses the node by the key.
        if (raw == org.redisson.client.RedisClient.class) return null;
        if (COMMANDS.containsKey(raw)) return COMMANDS.get(raw).apply(text);
        if (TEXTS.containsKey(raw)) return TEXTS.get(raw).apply(text);
        if (CARRIERS.containsKey(raw)) return CARRIERS.get(raw).apply(items.toArray(String[]::new));
        if (PATTERNS.containsKey(raw)) return PATTERNS.get(raw).apply(text);
        if (NUMBERS.containsKey(raw)) return NUMBERS.get(raw).apply(Double.valueOf(text));
        if (raw.isArray()) {
            Object array = Array.newInstance(raw.componentType(), items.size());
            Type element = type instanceof GenericArrayType of ? of.getGenericComponentType() : raw.componentType();
            for (int index = 0; index < items.size(); index++) {
                Array.set(array, index, make(element, items.get(index)));
            }
            return array;
        }
        if (raw == Map.class) {
            var map = new LinkedHashMap<Object, Object>();
            Map<?, ?> entries = value instanceof Map<?, ?> given ? given : Map.of(FILLER, FILLER);
            entries.forEach((key, each) -> map.put(make(argument(type, 0), key), make(argument(type, 1), each)));
            return map;
        }
        if (Iterable.class.isAssignableFrom(raw)) {
            List<Object> list = items.stream().map(each -> make(argument(type, 0), each)).toList();
            return raw == Set.class ? new LinkedHashSet<>(list) : list;
        }
        return option(raw == boolean.class ? Boolean.class : raw);
    }

    private static Object option(Class<?> type) {
        Optional<Object> known = OPTIONS.stream().filter(type::isInstance).findFirst();
        if (known.isPresent()) return known.get();
        if (type.isEnum()) return type.getEnumConstants()[0];
        if (type.getSimpleName().endsWith("StreamingChannel")) {
            return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, method, values) -> null);
        }
        try {
            return type.getConstructor().newInstance();
        } catch (ReflectiveOperationException failure) {
            throw new IllegalArgumentException("no value of " + type.getName());
        }
    }

    static io.vertx.redis.client.Request request(String... words) {
        var request = io.vertx.redis.client.Request.cmd(io.vertx.redis.client.Command.create(words[0].toLowerCase()));
        Arrays.stream(words).skip(1).forEach(request::arg);
        return request;
    }

    private static Class<?> raw(Type type) {
        if (type instanceof Class<?> plain) return plain;
        if (type instanceof ParameterizedType generic) return raw(generic.getRawType());
        if (type instanceof GenericArrayType array) return raw(array.getGenericComponentType()).arrayType();
        if (type instanceof WildcardType wildcard) return raw(wildcard.getUpperBounds()[0]);
        return Object.class;
    }

    private static Type argument(Type type, int index) {
        return type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index] : Object.class;
    }
}
