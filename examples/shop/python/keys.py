TOP_SPENDERS = "top-spenders"


def profile(user_id: int) -> str:
    return f"user:{user_id}:profile"


def cart(user_id: int) -> str:
    return "user:%d:cart" % user_id


def order(user_id: int) -> str:
    return "user:{}:order".format(user_id)


def visits(user_id: int) -> str:
    return f"user:{user_id}:visits"
