import com.google.gson.Gson;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Stream;

/** Answers the requests of java_clients.py, one JSON object a line, by reflection on the real clients. */
final class Driver {
    record Call(String method, List<Object> arguments, String overload) {}

    /** Makes the chains of calls. With {@code describe}, also lists that method's overloads on the last result. */
    record Request(String subject, String group, List<List<Call>> chains, String describe) {}

    record Parameter(String shape, boolean variadic) {}

    private static final int TIMEOUT_SECONDS = 20;

    private final Map<String, List<Parameter>> overloads = new TreeMap<>();
    private String error = "";
    private boolean page;

    public static void main(String[] ports) throws Exception {
        PrintStream replies = System.out;
        System.setOut(System.err);
        // The clients log the failures that are provoked here.
        java.util.logging.LogManager.getLogManager().reset();
        var subjects = new Subjects(ports[0], Integer.parseInt(ports[1]), Integer.parseInt(ports[2]));
        var requests = new BufferedReader(new InputStreamReader(System.in));
        var threads = Executors.newCachedThreadPool();
        var gson = new Gson();
        for (String line; (line = requests.readLine()) != null; ) {
            Request request = gson.fromJson(line, Request.class);
            Subjects.Subject subject = subjects.get(request.subject());
            var reply = new Driver();
            try {
                threads.submit(() -> reply.answer(subject, request)).get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
            } catch (ExecutionException failure) {
                for (Throwable cause = failure.getCause(); cause != null; cause = cause.getCause()) {
                    reply.error += cause + Arrays.toString(cause.getSuppressed());
                }
            }
            replies.println(gson.toJson(reply));
        }
        System.exit(0);
    }

    private Void answer(Subjects.Subject subject, Request request) throws Exception {
        subject.within(request.group(), root -> {
            var results = new ArrayList<Object>();
            for (List<Call> chain : request.chains()) {
                results.add(follow(root, chain, request.describe()));
            }
            return request.describe() == null ? results : List.of();
        });
        return null;
    }

    private Object follow(Object root, List<Call> chain, String describe) throws Exception {
        Object receiver = root;
        // A proxy's own methods have lost their generic types and their varargs.
        Class<?>[] types = root instanceof Proxy ? root.getClass().getInterfaces() : new Class<?>[] {root.getClass()};
        for (Call call : chain) {
            Method method = methods(types, call.method()).filter(each -> fits(each, call)).findFirst().orElse(null);
            if (method == null && describe != null) {
                return null;
            }
            method.setAccessible(true);
            receiver = method.invoke(receiver, Values.arguments(method, call.arguments()));
            types = new Class<?>[] {method.getReturnType()};
            page = method.getGenericReturnType().getTypeName().matches(".*Scan(Result|Cursor).*");
        }
        methods(types, describe).forEach(method -> overloads.put(signature(method), Values.parameters(method)));
        return receiver;
    }

    private static Stream<Method> methods(Class<?>[] types, String name) {
        return Stream.of(types)
                .flatMap(type -> Stream.of(type.getMethods()))
                .filter(each -> each.getName().equals(name) && !Modifier.isStatic(each.getModifiers()))
                .filter(each -> !each.isBridge())
                .sorted(Comparator.comparing(Driver::signature));
    }

    private static boolean fits(Method method, Call call) {
        if (call.overload() != null) {
            return signature(method).equals(call.overload());
        }
        var texts = Collections.nCopies(call.arguments().size(), new Parameter("text", false));
        return Values.parameters(method).equals(texts);
    }

    private static String signature(Method method) {
        return String.join(", ", Stream.of(method.getParameterTypes()).map(Class::getSimpleName).toList());
    }

    /** Waits for results, of whichever kind of future or stream, so that their errors are thrown. */
    static void finish(Object result) throws Exception {
        if (result instanceof List<?> results) {
            for (Object each : results) {
                finish(each);
            }
        } else if (result instanceof Future<?> future) {
            future.get();
        } else if (result instanceof io.vertx.core.Future<?> future) {
            future.await();
        } else if (result instanceof org.reactivestreams.Publisher<?> publisher) {
            reactor.core.publisher.Flux.from(publisher).blockLast();
        } else if (result instanceof redis.clients.jedis.Response<?> response) {
            response.get();
        } else if (result instanceof redis.clients.jedis.ScanIteration iteration) {
            iteration.collect(new ArrayList<>());
        } else if (result instanceof org.redisson.api.AsyncIterator<?> iterator) {
            while (iterator.hasNext().toCompletableFuture().get()) {
                iterator.next().toCompletableFuture().get();
            }
        } else if (result instanceof Iterator<?> iterator) {
            iterator.forEachRemaining(each -> {});
        } else if (result instanceof Iterable<?> iterable) {
            finish(iterable.iterator());
        } else if (result instanceof Stream<?> stream) {
            finish(stream.iterator());
        }
    }
}
