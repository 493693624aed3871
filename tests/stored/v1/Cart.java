import com.example.cache.HouseCache;

class Cart {
    void empty(HouseCache cache, long id) {
        cache.evictAll("cart:" + id + ":lines", "cart:" + id + ":total");
    }
}
