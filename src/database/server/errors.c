/* Tells a server's refusals from its trouble. */
#include "database/server/server.h"

/* Whether the server could not do the work, rather than that a rule forbids it. A write that ends
 * so may have been made, or made in part. Refusals have thousands of codes, so these are listed. */
static bool is_trouble(int code)
{
    switch (code) {
    /* Another member or shard cannot be reached. */
    case 6:    /* HostUnreachable */
    case 7:    /* HostNotFound */
    case 70:   /* ShardNotFound */
    case 71:   /* ReplicaSetNotFound */
    case 74:   /* NodeNotFound */
    case 83:   /* RemoteResultsUnavailable */
    case 133:  /* FailedToSatisfyReadPreference */
    case 317:  /* ConnectionPoolExpired */
    case 384:  /* ConnectionError */
    case 9001: /* SocketException */
    /* The server is starting, stopping or changing its role. */
    case 91:    /* ShutdownInProgress */
    case 94:    /* NotYetInitialized */
    case 134:   /* ReadConcernMajorityNotAvailableYet */
    case 189:   /* PrimarySteppedDown */
    case 10058: /* LegacyNotPrimary */
    case 10107: /* NotWritablePrimary */
    case 11600: /* InterruptedAtShutdown */
    case 11602: /* InterruptedDueToReplStateChange */
    case 13435: /* NotPrimaryNoSecondaryOk */
    case 13436: /* NotPrimaryOrSecondary */
    /* The operation was ended, or its cursor, session or snapshot is gone. */
    case 43:    /* CursorNotFound */
    case 90:    /* CallbackCanceled */
    case 136:   /* CappedPositionLost */
    case 175:   /* QueryPlanKilled */
    case 206:   /* NoSuchSession */
    case 237:   /* CursorKilled */
    case 239:   /* SnapshotTooOld */
    case 246:   /* SnapshotUnavailable */
    case 251:   /* NoSuchTransaction */
    case 279:   /* ClientDisconnect */
    case 391:   /* ReauthenticationRequired */
    case 11601: /* Interrupted */
    case 46841: /* ClientMarkedKilled */
    /* Time ran out. */
    case 24:  /* LockTimeout */
    case 50:  /* MaxTimeMSExpired */
    case 89:  /* NetworkTimeout */
    case 202: /* NetworkInterfaceExceededTimeLimit */
    case 262: /* ExceededTimeLimit */
    case 290: /* TransactionExceededLifetimeLimitSeconds */
    /* The write was made, but not as durably as was asked. */
    case 64:  /* WriteConcernTimeout */
    case 79:  /* UnknownReplWriteConcern */
    case 100: /* UnsatisfiableWriteConcern */
    /* Other work was in the way, or chunks were moving. */
    case 46:    /* LockBusy */
    case 63:    /* StaleShardVersion */
    case 82:    /* NoProgressMade */
    case 112:   /* WriteConflict */
    case 117:   /* ConflictingOperationInProgress */
    case 150:   /* StaleEpoch */
    case 249:   /* StaleDbVersion */
    case 250:   /* StaleChunkHistory */
    case 272:   /* MigrationConflict */
    case 13388: /* StaleConfig */
    /* The server is broken, or short of something. */
    case 1:     /* InternalError */
    case 8:     /* UnknownError */
    case 96:    /* OperationFailed */
    case 146:   /* ExceededMemoryLimit */
    case 261:   /* TooManyLogicalSessions */
    case 264:   /* TooManyFilesOpen */
    case 292:   /* QueryExceededMemoryLimitNoDiskUseAllowed */
    case 365:   /* TemporarilyUnavailable */
    case 402:   /* ResourceExhausted */
    case 14031: /* OutOfDiskSpace */
    case 16500: /* Cosmos DB's limit on the rate of requests */
        return true;
    default:
        return false;
    }
}

bool server_may_recover(const bson_error_t *error)
{
    if (error->domain == MONGOC_ERROR_SERVER)
        return is_trouble((int)error->code);
    return error->domain == MONGOC_ERROR_STREAM || error->domain == MONGOC_ERROR_SERVER_SELECTION ||
           error->domain == MONGOC_ERROR_WRITE_CONCERN;
}

bool server_failed(const bson_error_t *error, struct failure *failure)
{
    int code = (int)error->code;
    if (error->domain == MONGOC_ERROR_SERVER && is_trouble(code)) {
        failure_set(failure, FAILURE_SERVER, "the MongoDB server failed with code %d: %s", code,
                    error->message);
        failure->code = code;
        return false;
    }
    if (error->domain == MONGOC_ERROR_SERVER)
        return failure_refusal(failure, code, "%s", error->message);
    if (error->domain == MONGOC_ERROR_SERVER_SELECTION)
        return failure_server(failure, "cannot reach the MongoDB server: %s", error->message);
    if (code == MONGOC_ERROR_CLIENT_AUTHENTICATE)
        return failure_server(failure, "cannot log in to the MongoDB server: %s", error->message);
    return failure_server(failure, "the MongoDB server failed: %s", error->message);
}
