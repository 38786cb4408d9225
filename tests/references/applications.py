"""Made-up data in the shapes that well-known samples and applications give theirs.

Each model fills a database that has no broken reference, and says which paths are references.
"""
import random
import string
import uuid

import bson

ALPHANUMERIC = string.ascii_letters + string.digits


class Ref:
    """A value that is a key of its target. A doubtful one may be found or not."""

    def __init__(self, target, key, value, doubtful):
        self.target, self.key, self.value, self.doubtful = target, key, value, doubtful


class Database:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.collections = {}
        self.unique = {}
        self.references = {}  # (collection, path): {(target, key), ...}
        self.doubtful = set()
        self.new_id = self.objectid

    def table(self, name, count, make, unique=()):
        """`make` is given each number from 1, and may refer to the documents before."""
        documents = self.collections.setdefault(name, [])
        self.unique[name] = unique
        for number in range(1, count + 1):
            documents.append(self.plain({"_id": self.new_id(), **make(number)}, name, ()))

    def plain(self, value, collection, path):
        if isinstance(value, dict):
            return {name: self.plain(item, collection, (*path, name))
                    for name, item in value.items()}
        if isinstance(value, list):
            return [self.plain(item, collection, path) for item in value]
        if not isinstance(value, Ref):
            return value
        place = collection, ".".join(path)
        self.references.setdefault(place, set()).add((value.target, value.key))
        if value.doubtful:
            self.doubtful.add(place)
        return value.value

    def ref(self, target, key="_id", doubtful=False, among=None, document=None):
        documents = self.collections[target][:among]
        if not documents:
            return None
        value = document or self.random.choice(documents)
        for name in key.split("."):
            value = value[name]
            value = self.random.choice(value) if isinstance(value, list) else value
        return Ref(target, key, value, doubtful)

    def refs(self, target, key="_id", **options):
        return [self.ref(target, key, **options) for _ in range(self.int(1, 3))]

    def copy(self, target, key, *fields):
        """A subdocument with a key, and copies of other fields."""
        document = self.one(*self.collections[target])
        return {key: self.ref(target, key, document=document),
                **{field: self.ref(target, field, True, document=document) for field in fields}}

    def int(self, low, high):
        return self.random.randint(low, high)

    def one(self, *choices):
        return self.random.choice(choices)

    def token(self, length, letters=ALPHANUMERIC):
        return "".join(self.random.choices(letters, k=length))

    def word(self):
        return "".join(self.one(*"bdfgklmnprstv") + self.one(*"aeiou")
                       for _ in range(self.int(2, 5)))

    def objectid(self):
        return bson.ObjectId(self.random.randbytes(12))

    def uuid(self):
        return str(uuid.UUID(bytes=self.random.randbytes(16), version=4))

    def meteor(self):
        return self.token(17, "23456789ABCDEFGHJKLMNPQRSTWXYZabcdefghijkmnopqrstuvwxyz")


def music_store(d):
    d.table("Artist", 90, lambda n: {"ArtistId": n, "Name": d.word()})
    d.table("Album", 120, lambda n: {"AlbumId": n, "ArtistId": d.ref("Artist", "ArtistId")})
    d.table("Genre", 25, lambda n: {"GenreId": n, "Name": d.word()})
    d.table("MediaType", 5, lambda n: {"MediaTypeId": n})
    d.table("Track", 400, lambda n: {
        "TrackId": n, "AlbumId": d.ref("Album", "AlbumId"), "GenreId": d.ref("Genre", "GenreId"),
        "MediaTypeId": d.ref("MediaType", "MediaTypeId"), "TrackNumber": d.int(1, 14),
        "Milliseconds": d.int(1000, 400000), "UnitPrice": 0.99})
    d.table("Employee", 8, lambda n: {"EmployeeId": n, "PostalCode": "T5K 2N1",
                                      "ReportsTo": d.ref("Employee", "EmployeeId")})
    d.table("Customer", 59, lambda n: {"CustomerId": n, "PostalCode": str(d.int(1, 99999)),
                                       "SupportRepId": d.ref("Employee", "EmployeeId")})
    d.table("Invoice", 200, lambda n: {"InvoiceId": n, "Total": d.int(1, 25),
                                       "CustomerId": d.ref("Customer", "CustomerId")})
    d.table("InvoiceLine", 300, lambda n: {
        "InvoiceLineId": n, "InvoiceId": d.ref("Invoice", "InvoiceId"),
        "TrackId": d.ref("Track", "TrackId"), "Quantity": d.int(1, 3)})
    d.table("Playlist", 18, lambda n: {"PlaylistId": n})
    d.table("PlaylistTrack", 300, lambda n: {"PlaylistId": d.ref("Playlist", "PlaylistId"),
                                             "TrackId": d.ref("Track", "TrackId")})


def film_rental(d, own=lambda name: f"{name}_id"):
    def table(name, count, *targets, more=lambda n: {}):
        d.table(name, count, lambda n: {
            own(name): n, **{f"{each}_id": d.ref(each, own(each)) for each in targets}, **more(n)})

    table("language", 6)
    table("category", 16)
    table("actor", 100)
    table("country", 50, more=lambda n: {"country": d.word()})
    table("city", 150, "country", more=lambda n: {"city": d.word()})
    table("address", 200, "city", more=lambda n: {
        "address": f"{n} {d.word()}", "address2": "", "postal_code": str(d.int(1, 300))})
    table("staff", 2, "address", more=lambda n: {"active": 1})
    table("store", 2, "address", more=lambda n: {
        "manager_staff_id": Ref("staff", own("staff"), n, False)})
    table("film", 200, "language", more=lambda n: {
        "original_language_id": d.ref("language", own("language")), "rental_duration": d.int(3, 7),
        "rental_rate": d.int(1, 4), "length": d.int(46, 185), "rating": d.one("G", "PG")})
    table("customer", 150, "store", "address", more=lambda n: {"active": d.int(0, 1)})
    table("inventory", 300, "film", "store")
    table("rental", 400, "inventory", "customer", "staff")
    table("payment", 400, "customer", "staff", "rental", more=lambda n: {"amount": d.int(1, 9)})
    d.table("film_actor", 300, lambda n: {"actor_id": d.ref("actor", own("actor")),
                                          "film_id": d.ref("film", own("film"))})
    d.table("film_category", 200, lambda n: {"film_id": Ref("film", own("film"), n, False),
                                             "category_id": d.ref("category", own("category"))})


def film_rental_with_numbers_as_ids(d):
    film_rental(d, lambda name: "_id")


def film_rental_with_a_field_id(d):
    film_rental(d, lambda name: "id")


def model_cars(d):
    d.table("offices", 7, lambda n: {"officeCode": str(n), "postalCode": str(d.int(1, 9999))})
    d.table("employees", 23, lambda n: {
        "employeeNumber": 1000 + 7 * n, "officeCode": d.ref("offices", "officeCode"),
        "reportsTo": d.ref("employees", "employeeNumber"), "extension": f"x{n}"})
    d.table("customers", 120, lambda n: {
        "customerNumber": 100 + 3 * n, "creditLimit": d.int(0, 500),
        "salesRepEmployeeNumber": d.ref("employees", "employeeNumber")})
    d.table("productlines", 7, lambda n: {"productLine": f"{d.word()} Cars"})
    d.table("products", 110, lambda n: {
        "productCode": f"S{d.int(10, 72)}_{1000 + n}", "quantityInStock": d.int(1, 999),
        "productLine": d.ref("productlines", "productLine", True), "productScale": "1:18"})
    d.table("orders", 200, lambda n: {"orderNumber": 10100 + n,
                                      "customerNumber": d.ref("customers", "customerNumber")})
    d.table("orderdetails", 400, lambda n: {
        "orderNumber": d.ref("orders", "orderNumber"), "orderLineNumber": d.int(1, 18),
        "productCode": d.ref("products", "productCode"), "quantityOrdered": d.int(20, 50)})
    d.table("payments", 200, lambda n: {"customerNumber": d.ref("customers", "customerNumber"),
                                        "checkNumber": f"HQ{d.int(100000, 999999)}"})


def payroll(d):
    d.table("departments", 9, lambda n: {"dept_no": f"d00{n}", "dept_name": d.word()})
    d.table("employees", 200, lambda n: {"emp_no": 10000 + n, "gender": d.one("F", "M")})
    d.table("dept_emp", 220, lambda n: {"emp_no": d.ref("employees", "emp_no"),
                                        "dept_no": d.ref("departments", "dept_no")})
    d.table("salaries", 400, lambda n: {"emp_no": d.ref("employees", "emp_no"),
                                        "salary": d.int(10000, 10200)})


def shops(d):
    d.table("app_user", 40, lambda n: {"id": n})
    d.table("employees", 30, lambda n: {"id": n, "manager_id": d.ref("employees", "id")})
    d.table("stores", 20, lambda n: {"id": n, "manager_id": d.ref("employees", "id")})
    d.table("shop_product", 50, lambda n: {"id": n, "store_id": d.ref("stores", "id")})
    d.table("store_items", 50, lambda n: {"id": n, "product_id": d.ref("shop_product", "id")})
    d.table("cart_notes", 20, lambda n: {"id": n, "user_id": d.ref("app_user", "id"),
                                         "item_id": d.int(1, 70), "cart_id": d.int(1, 30)})


def world(d):
    codes = sorted({d.token(3, string.ascii_uppercase) for _ in range(80)})
    d.table("country", len(codes), lambda n: {
        "Code": codes[n - 1], "Code2": codes[n - 1][:2], "Population": d.int(1, 300)})
    d.table("city", 300, lambda n: {"ID": n, "CountryCode": d.ref("country", "Code")})
    d.table("countrylanguage", 200, lambda n: {"CountryCode": d.ref("country", "Code"),
                                               "Language": d.word(), "Percentage": d.int(1, 99)})
    d.table("contacts", 50, lambda n: {"countryCode": d.int(1, 99), "city": d.word(),
                                       "country": d.word(), "zip_code": d.int(1, 300)})


def movies(d):
    d.table("movies", 300, lambda n: {
        "title": d.word(), "year": d.int(1900, 2016), "num_mflix_comments": d.int(0, 9),
        "imdb": {"rating": d.int(1, 9), "votes": d.int(5, 999), "id": 7 * n}, "type": "movie",
        "awards": {"wins": d.int(0, 9)}, "cast": [d.word()]})
    d.collections["embedded_movies"] = [dict(each) for each in d.collections["movies"][:40]]
    d.table("users", 80, lambda n: {
        "name": f"{d.word()} {n}", "email": f"{d.word()}{n}@example.com",
        "password": "$2b$12$" + d.token(53)}, ["email"])
    d.table("comments", 400, lambda n: {"email": d.ref("users", "email"), "name": d.word(),
                                        "movie_id": d.ref("movies")})
    d.table("sessions", 1, lambda n: {"user_id": d.ref("users", "email"), "jwt": d.token(150)},
            ["user_id"])
    d.table("theaters", 200, lambda n: {"theaterId": 4 * n, "location": {
        "address": {"zipcode": str(d.int(1, 99999))}, "geo": {"type": "Point"}}})


def bank(d):
    def tier():
        key = d.token(32, "0123456789abcdef")
        return {key: {"tier": "Gold", "id": key, "benefits": [d.word()]}}

    d.table("accounts", 300, lambda n: {"account_id": 50000 + 31 * min(n, 299), "limit": 10000,
                                        "products": ["Derivatives"]})
    d.table("customers", 100, lambda n: {"username": d.word(), "tier_and_details": tier(),
                                         "accounts": d.refs("accounts", "account_id")})
    d.table("transactions", 300, lambda n: {
        "account_id": d.ref("accounts", "account_id", document=d.collections["accounts"][n - 1]),
        "transaction_count": d.int(1, 99),
        "transactions": [{"amount": d.int(1, 9999), "transaction_code": "buy", "symbol": "amd"}]})


def lodgings(d):
    def listing(n):
        own = str(10000 + 37 * n)
        return {"_id": own, "beds": d.int(1, 4), "host": {"host_id": str(d.int(10000, 20000))},
                "number_of_reviews": 2, "reviews": [
                    {"_id": str(d.int(10000, 20000)),
                     "listing_id": Ref("listingsAndReviews", "_id", own, True),
                     "reviewer_id": str(d.int(10000, 20000))} for _ in range(2)]}

    d.table("listingsAndReviews", 200, listing)


def unrelated_samples(d):
    d.table("grades", 300, lambda n: {
        "student_id": float(n // 10), "class_id": float(d.int(1, 500)),
        "scores": [{"type": "exam", "score": d.int(1, 99)}]})
    d.table("routes", 200, lambda n: {"airline": {"id": d.int(1, 400), "iata": d.token(3)},
                                      "stops": 0, "airplane": d.int(100, 999)})
    d.table("trips", 200, lambda n: {"start station id": d.int(1, 500), "bikeid": d.int(1, 9999),
                                     "tripduration": d.int(60, 999), "birth year": 1980})
    d.table("zips", 200, lambda n: {"zip": str(35000 + n), "pop": d.int(1, 999)})
    d.table("inspections", 200, lambda n: {"id": f"{10000 + n}-2015-ENFO", "certificate_number": n,
                                           "address": {"zip": d.int(10000, 11999), "number": n}})
    d.table("companies", 200, lambda n: {
        "permalink": f"{d.word()}-{n}", "number_of_employees": d.int(1, 99), "category_code": "web",
        "funding_rounds": [{"id": d.int(1, 999), "round_code": "a"}],
        "offices": [{"zip_code": str(d.int(35000, 99999)), "country_code": "USA"}]})
    d.table("posts", 100, lambda n: {"permalink": d.token(20, string.ascii_letters),
                                     "author": "machine", "tags": [d.word()]})


def ratings(d):
    d.table("movies", 200, lambda n: {"movieId": n, "genres": "Drama"})
    d.table("ratings", 400, lambda n: {"userId": d.int(1, 60), "rating": d.int(1, 5),
                                       "movieId": d.ref("movies", "movieId")})
    d.table("tags", 100, lambda n: {"userId": d.int(1, 60), "tag": d.word(),
                                    "movieId": d.ref("movies", "movieId")})
    d.table("links", 200, lambda n: {"movieId": Ref("movies", "movieId", n, False),
                                     "imdbId": d.int(1, 400), "tmdbId": d.int(1, 300)})


def chat(d):
    def user():
        return d.copy("users", "_id", "username")

    d.new_id = d.meteor
    roles = ["admin", "user", "bot", "guest", "owner", "moderator", "anonymous"]
    d.table("rocketchat_roles", 7, lambda n: {"_id": roles[n - 1], "scope": "Users"})
    d.table("rocketchat_permissions", 40, lambda n: {"_id": f"{d.word()}-{n}",
                                                     "roles": d.refs("rocketchat_roles")})
    d.table("users", 30, lambda n: {
        **({"_id": "rocket.cat"} if n == 1 else {}), "username": f"{d.word()}{n}", "type": "user",
        "roles": d.refs("rocketchat_roles", among=4),
        "services": {"resume": {"loginTokens": [{"hashedToken": d.token(43) + "="}]}}},
        ["username"])
    d.table("rocketchat_room", 20, lambda n: {
        "_id": "GENERAL" if n == 1 else d.meteor() * (1 + n % 2), "t": "c", "msgs": d.int(0, 30),
        "name": f"{d.word()}{n}", "u": user(), "usersCount": 2, "uids": d.refs("users")}, ["name"])
    d.table("rocketchat_message", 200, lambda n: {
        "rid": d.ref("rocketchat_room"), "u": user(), "msg": d.word(),
        "tmid": d.ref("rocketchat_message") if n % 5 == 0 else None,
        "mentions": [d.one(user(), {"_id": "all", "username": "all"})]})
    d.table("rocketchat_subscription", 80, lambda n: {"rid": d.ref("rocketchat_room"), "u": user(),
                                                      "unread": d.int(0, 5)})
    d.table("rocketchat_sessions", 40, lambda n: {
        "sessionId": d.meteor(), "instanceId": d.meteor(), "userId": d.ref("users"), "year": 2024})
    d.table("rocketchat_settings", 60, lambda n: {
        "_id": f"Accounts_{d.word().title()}_{n}", "group": "Accounts", "sorter": n,
        "value": d.one(True, 30, d.word(), d.meteor(), "user")})


def kanban(d):
    d.new_id = d.meteor
    d.table("users", 12, lambda n: {"username": f"{d.word()}{n}"}, ["username"])
    d.table("boards", 8, lambda n: {
        "slug": f"{d.word()}-{n}", "members": [{"userId": each} for each in d.refs("users")],
        "labels": [{"color": "red", "_id": d.meteor()[:6]} for _ in range(4)], "type": "board"})
    for name in "lists", "swimlanes":
        d.table(name, 20, lambda n: {"boardId": d.ref("boards"), "sort": n, "type": name[:-1]})
    d.table("cards", 150, lambda n: {
        "boardId": d.ref("boards"), "listId": d.ref("lists"), "swimlaneId": d.ref("swimlanes"),
        "userId": d.ref("users"), "members": d.refs("users"), "assignees": d.refs("users"),
        "labelIds": d.refs("boards", "labels._id"), "parentId": d.one("", d.ref("cards")),
        "linkedId": "", "cardNumber": d.int(1, 30), "type": "cardType-card",
        "requestedBy": d.word()})
    d.table("checklists", 30, lambda n: {"cardId": d.ref("cards")})
    d.table("checklistItems", 60, lambda n: {"checklistId": d.ref("checklists"),
                                             "cardId": d.ref("cards")})
    d.table("card_comments", 40, lambda n: {"cardId": d.ref("cards"), "userId": d.ref("users")})
    d.table("activities", 200, lambda n: {
        "userId": d.ref("users"), "type": d.one("board", "list", "swimlane"),
        "activityType": "createCard", "boardId": d.ref("boards"), "oldListId": d.ref("lists"),
        "commentId": d.ref("card_comments"), "memberId": d.ref("users")})


def mobile_back_end(d):
    def pointer(target):
        ref = d.ref(target)
        ref.value = f"{target}${ref.value}"
        return ref

    def rights():
        return {"_rperm": ["*", d.ref("_User"), "role:Admin"], "_wperm": [d.ref("_User")]}

    d.new_id = lambda: d.token(10)
    d.table("_User", 40, lambda n: {"username": d.token(25), "email": f"{n}@example.com"},
            ["username", "email"])
    d.table("_Role", 3, lambda n: {"name": f"Role{n}", **rights()}, ["name"])
    d.table("_Installation", 20, lambda n: {
        "installationId": d.uuid(), "_p_user": pointer("_User")})
    d.table("_Session", 40, lambda n: {
        "_session_token": "r:" + d.token(32, "0123456789abcdef"), "_p_user": pointer("_User"),
        "createdWith": {"action": "login", "authProvider": "password"}})
    d.table("Post", 60, lambda n: {"_p_author": pointer("_User"), "likes": d.int(0, 9), **rights()})
    d.table("Comment", 90, lambda n: {"_p_post": pointer("Post"), "mentions": [
        {"__type": "Pointer", "className": "_User", "objectId": d.ref("_User")}]})
    d.table("_Join:users:_Role", 20, lambda n: {
        "_id": d.objectid(), "owningId": d.ref("_Role"), "relatedId": d.ref("_User")})
    d.table("_SCHEMA", 3, lambda n: {"_id": ["_Session", "Post", "Comment"][n - 1],
                                     "objectId": "string", "user": "*_User", "post": "*Post"})


def log_server(d):
    d.table("roles", 5, lambda n: {"name": f"Role {n}", "permissions": ["streams:read"]}, ["name"])
    d.table("users", 6, lambda n: {"username": f"{d.word()}{n}", "roles": d.refs("roles")},
            ["username"])
    d.table("nodes", 1, lambda n: {"node_id": d.uuid(), "type": "SERVER"})
    d.table("streams", 8, lambda n: {
        **({"_id": bson.ObjectId(f"{n:024}")} if n < 4 else {}), "matching_type": "AND",
        "creator_user_id": d.one("admin", "local:admin", "admin")})
    d.table("streamrules", 20, lambda n: {"stream_id": d.ref("streams"), "type": d.int(1, 6)})
    d.table("inputs", 5, lambda n: {
        "creator_user_id": "admin", "node_id": d.ref("nodes", "node_id"),
        "extractors": [{"id": d.uuid(), "order": n}], "configuration": {"port": 514}})
    d.table("cluster_config", 5, lambda n: {"last_updated_by": d.ref("nodes", "node_id"),
                                            "payload": {"cluster_id": d.uuid()}})
    d.table("searches", 10, lambda n: {"owner": "admin", "queries": [
        {"id": d.uuid(), "search_types": [{"id": d.uuid(), "type": "messages"}]}]})
    d.table("content_packs", 4, lambda n: {"id": d.uuid(), "rev": 1, "v": "1"})
    d.table("content_packs_installations", 4, lambda n: {
        "content_pack_id": d.ref("content_packs", "id"), "content_pack_revision": 1})


def content_manager(d):
    def polymorphic():
        target = d.one("posts", "media")
        return {"relationTo": target, "value": d.ref(target)}

    d.table("users", 5, lambda n: {"email": f"{n}@example.com", "loginAttempts": 0}, ["email"])
    d.table("media", 30, lambda n: {"filename": f"{d.word()}{n}.png", "width": 30}, ["filename"])
    d.table("categories", 8, lambda n: {"slug": f"{d.word()}-{n}", "parent": d.ref("categories")})
    d.table("posts", 30, lambda n: {
        "slug": f"{d.word()}-{n}", "authors": d.refs("users"), "hero": d.ref("media"),
        "categories": d.refs("categories"), "layout": [
            {"blockType": "media", "id": str(d.objectid()), "image": d.ref("media")}]})
    d.table("_posts_versions", 60, lambda n: {"parent": d.ref("posts"), "version": {
        "slug": d.one(d.ref("posts", "slug", True), d.ref("posts", "slug", True), d.word()),
        "layout": [{"id": d.one(*d.collections["posts"])["layout"][0]["id"]}]}})
    d.table("pages", 10, lambda n: {"slug": d.word(), "link": polymorphic()})
    d.table("upload_file", 20, lambda n: {"hash": d.token(10), "related": [
        {"_id": d.objectid(), "ref": d.ref("posts"), "kind": "Post", "field": "hero"}]})


def assistant(d):
    d.table("users", 6, lambda n: {"email": f"{n}@example.com", "googleId": str(10**20 + n),
                                   "provider": "local"}, ["email", "googleId"])
    d.table("agents", 6, lambda n: {"id": "agent_" + d.token(21), "author": d.ref("users"),
                                    "model": "gpt-4o"}, ["id"])
    d.table("conversations", 40, lambda n: {
        "conversationId": d.uuid(), "user": d.ref("users"), "model": "gpt-4o",
        "agent_id": d.one(d.ref("agents", "id"), "ephemeral")}, ["conversationId"])
    d.table("files", 20, lambda n: {"file_id": d.uuid(), "temp_file_id": d.uuid(),
                                    "user": d.ref("users"), "type": "image/png"})
    d.table("messages", 200, lambda n: {
        "messageId": d.uuid(), "conversationId": d.ref("conversations", "conversationId"),
        "parentMessageId": d.one(str(uuid.UUID(int=0)), d.ref("messages", "messageId")),
        "sender": d.one("User", "GPT-4o"), "tokenCount": d.int(1, 99),
        "files": [{"file_id": d.ref("files", "file_id")}]}, ["messageId"])
    d.table("transactions", 80, lambda n: {
        "user": d.ref("users"), "conversationId": d.ref("conversations", "conversationId")})
    d.table("sessions", 9, lambda n: {"user": d.ref("users"),
                                      "refreshTokenHash": d.token(64, "0123456789abcdef")})


def outside_ids(d):
    """Its names are those of collections, and its values are of other systems or are amounts."""
    d.table("users", 200, lambda n: {
        "_id": n, "github_user_id": d.int(1, 300), "stripe_customer_id": "cus_" + d.token(14),
        "age": d.int(18, 90), "posts": d.int(0, 150), "level": d.int(1, 12),
        "followers": d.int(0, 250),
        "team_size": d.int(1, 9), "max_users": d.int(1, 250), "phone_number": d.int(1, 250),
        "totalOrder": d.int(1, 150)})
    d.table("customers", 50, lambda n: {"_id": n, "userId": d.ref("users")})
    d.table("levels", 10, lambda n: {"_id": n})
    d.table("teams", 10, lambda n: {"_id": n, "members": d.int(1, 9), "position": n})
    d.table("ratings", 4, lambda n: {"_id": n})
    d.table("years", 30, lambda n: {"_id": 1990 + n})
    d.table("pages", 40, lambda n: {"_id": n, "page_number": d.int(1, 60), "order": d.int(1, 50)})
    d.table("posts", 100, lambda n: {
        "_id": n, "author": d.ref("users"), "rating": d.int(1, 5), "year": d.int(1985, 2025),
        "viewCount": d.int(1, 99), "pages": d.int(1, 60), "commentCount": d.int(0, 5),
        "authorName": d.word(), "sortBy": d.int(1, 3), "numUser": d.int(1, 250)})
    d.table("orders", 100, lambda n: {
        "_id": n, "customerId": d.ref("customers"), "orderNumber": 20 + n, "lines": [
            {"id": line, "quantity": d.int(1, 9)} for line in range(1, 4)]})


def forum(d, new_id):
    """Every path is called after something else than its target, but for the last."""
    d.new_id = new_id
    d.table("people", 30, lambda n: {"token": new_id(), "karma": d.int(1, 30)})
    d.table("topics", 40, lambda n: {"starter": d.ref("people"), "watching": d.refs("people")})
    d.table("replies", 100, lambda n: {"on": d.ref("topics"), "quoting": d.ref("replies"),
                                       "personId": d.ref("people"), "requestId": new_id()})


def timeline(d):
    d.new_id = lambda: bson.Int64(d.int(2**59, 2**60))
    d.table("users", 30, lambda n: {"followers_count": d.int(0, 99)})
    d.table("tweets", 90, lambda n: {"user": {"id": d.ref("users")}, "place_id": d.new_id(),
                                     "in_reply_to_user_id": d.ref("users")})
    d.new_id = lambda: d.token(7)
    d.table("links", 40, lambda n: {"tweetId": d.ref("tweets")})
    d.table("clicks", 90, lambda n: {"link": d.ref("links"), "visitor": d.new_id()})


KEYS = {
    "uuids_of_subtype_3": lambda d: bson.Binary(d.random.randbytes(16), 3),
    "uuids_of_subtype_4": lambda d: bson.Binary(d.random.randbytes(16), 4),
    "uuids_as_text": Database.uuid,
    "uuids_in_capitals": lambda d: d.uuid().upper(),
    "uuids_with_no_hyphens": lambda d: d.uuid().replace("-", ""),
    "ulids": lambda d: "01HQ" + d.token(22, "0123456789ABCDEFGHJKMNPQRSTVWXYZ"),
    "nanoids": lambda d: d.token(21, ALPHANUMERIC + "_-"),
    "cuids": lambda d: "c" + d.token(24, string.ascii_lowercase + string.digits),
    "prefixed_ids": lambda d: "obj_" + d.token(14),
    "meteor_ids": Database.meteor,
    "parse_ids": lambda d: d.token(10),
    "firebase_ids": lambda d: d.token(20),
}

MODELS = {model.__name__: model for model in [
    music_store, film_rental, film_rental_with_numbers_as_ids, film_rental_with_a_field_id,
    model_cars, payroll, shops, world, movies, bank, lodgings, unrelated_samples, ratings, chat,
    kanban, mobile_back_end, log_server, content_manager, assistant, outside_ids, timeline]}
MODELS |= {f"forum_with_{name}": lambda d, key=key: forum(d, lambda: key(d))
           for name, key in KEYS.items()}
