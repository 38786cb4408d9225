#!/usr/bin/env bats
# range, and the TIME that every command reads.
# shellcheck disable=SC2016 # $gte and $oid are MongoDB's

load ../support/helpers
set -o pipefail

ZEROS=0000000000000000

seconds_of() {
    oid new --at "$@" | oid time --unix
}

@test "a range is half-open, in each syntax" {
    first=65e11a80$ZEROS end=6609f900$ZEROS
    march=(oid range --from 2024-03 --to 2024-04)
    prints "$first"$'\t'"$end" "${march[@]}"
    prints '{"_id":{"$gte":{"$oid":"'$first'"},"$lt":{"$oid":"'$end'"}}}' "${march[@]}" -f mongo
    prints "{_id: {\$gte: ObjectId('$first'), \$lt: ObjectId('$end')}}" "${march[@]}" -f shell
    prints "id >= objectid('$first') AND id < objectid('$end')" "${march[@]}" -f sql
}

@test "a range may lack either end" {
    prints "00000000$ZEROS"$'\t'"65e11a80$ZEROS" oid range --to 2024-03
    prints "65e11a80$ZEROS"$'\tffffffffffffffffffffffff' oid range --from 2024-03
    prints "id >= objectid('65e11a80$ZEROS')" oid range --from 2024-03 -f sql
    fails 2 "is after --to" oid range --from 2024-04 --to 2024-03
}

@test "--split leaves no gap, overlap or empty range" {
    for end in @1700000003 @1700000007 @4294967295; do
        oid range --from @1700000000 --to "$end" --split 7 >parts
        same "$(wc -l <parts)" 7
        same "$(cut -f1 parts | tail -n +2)" "$(cut -f2 parts | head -n -1)"
        cut -f1 parts | LC_ALL=C sort -cu
        same "$(head -1 parts | cut -f1)"$'\t'"$(tail -1 parts | cut -f2)" \
            "$(oid range --from @1700000000 --to "$end")"
    done
    fails 2 "--split needs a whole number from 1" oid range --split 0
}

@test "a PERIOD is a whole day or month" {
    while read -r period from to zone; do
        prints "$(oid range --from "$from" --to "$to")" oid range "$period" --zone "$zone"
    done <<'END'
2024-03-05 2024-03-05 2024-03-06 UTC
2024/12/31 2024-12-31 2025-01-01 UTC
2024-03-01 2024-03-01 2024-03-02 UTC
2024-02 2024-02-01 2024-03-01 UTC
2100-02 2100-02-01 2100-03-01 UTC
2023-12 2023-12-01 2024-01-01 UTC
2024-03-05 2024-03-04T18:30 2024-03-05T18:30 +05:30
2024-03-05+02:00 2024-03-04T22:00 2024-03-05T22:00 Asia/Tokyo
2024-03 2024-02-29T23:00 2024-03-31T22:00 Europe/Paris
2024-03-31 2024-03-30T23:00 2024-03-31T22:00 Europe/Paris
2024-10-27 2024-10-26T22:00 2024-10-27T23:00 Europe/Paris
2017-10-14 2017-10-14T03:00 2017-10-15T03:00 America/Sao_Paulo
2017-10-15 2017-10-15T03:00 2017-10-16T02:00 America/Sao_Paulo
2018-02-17 2018-02-17T02:00 2018-02-18T03:00 America/Sao_Paulo
2023-11-05 2023-11-05T04:00 2023-11-06T05:00 America/Havana
2011-12-30 2011-12-30T10:00 2011-12-30T10:00 Pacific/Apia
END
    prints "$(oid range --from 2024-03 --to 2024-04 --split 5 -f sql)" oid range --split 5 2024-03 -f sql
}

@test "a PERIOD is cut to the times that ids hold" {
    prints "$(oid range --to 1970-01-01T23:00)" oid range 1970-01-01 --zone Europe/Paris
    prints "$(oid range --to 1970-01-01T05:00)" oid range 1969-12 --zone America/New_York
    prints "$(oid range --from 2106-02 -f mongo)" oid range 2106-02 -f mongo
    for period in 1969-12-31 0001-01 2106-02-08 9999-12; do
        fails 2 "1970 to 2106" oid range "$period"
    done
}

@test "a PERIOD is nothing else, and stands alone" {
    for period in now '7d ago' 2024 1709649015 2024-03-05T00:00 ''; do
        fails 2 "'$period': give a day as YYYY-MM-DD" oid range "$period"
    done
    fails 2 "no such day" oid range 2023-02-29
    fails 2 "day and month is ambiguous" oid range 03/04/2021
    fails 2 "a PERIOD and --from do not go together" oid range 2024-03 --from 2024-01
    fails 2 "a PERIOD and --to do not go together" oid range 2024-03 --to 2024-06
    fails 2 "too many arguments" oid range 2024-03 2024-04
}

@test "today and yesterday are the zone's dates, as a TIME and as a PERIOD" {
    # At any hour, one of these has another date than UTC.
    for zone in UTC Pacific/Kiritimati Etc/GMT+12; do
        wait_out_midnight "$zone"
        for word in today Yesterday; do
            day=$(TZ=$zone date -d "$word" +%F)
            prints "$(oid range "$day" -z "$zone")" oid range "$word" -z "$zone"
            same "$(seconds_of "$word" -z "$zone")" "$(TZ=$zone date -d "$day" +%s)"
        done
    done
}

@test "TIME: every spelling of one moment, whatever TZ says" {
    for time in 2012-10-17T21:13:27Z '2012-10-17 21:13:27' 2012-10-17T21:13:27.999Z \
        2012-10-17T23:13:27+02:00 '2012-10-17 16:43:27 -0430' '2012-10-17 23:13:27+02' \
        '2012/10/17 21:13:27 UTC' 20121017T211327Z 'ISODate("2012-10-17T21:13:27.000Z")' \
        "ISODate('2012-10-17T21:13:27Z')" 1350508407 @1350508407 1350508407.5; do
        same "$time $(TZ=Asia/Tokyo seconds_of "$time")" "$time 1350508407"
    done
    same "$(seconds_of 2024-02-29T10:30)" 1709202600
    same "$(seconds_of 2024/03/05)" 1709596800
    same "$(seconds_of @0)" 0
    same "$(seconds_of 2106-02-07T06:28:15Z)" 4294967295
}

@test "TIME: now and ago" {
    for span in now:0 '90s ago:90' '5m ago:300' '2h ago:7200' '7 days ago:604800' '1w ago:604800'; do
        before=$(date +%s)
        moment=$(($(seconds_of "${span%:*}") + ${span#*:}))
        ((moment >= before - 1 && moment <= $(date +%s)))
    done
}

@test "TIME: --zone reads the wall clock, and does not guess" {
    same "$(seconds_of '2012-10-17 23:13:27' --zone Europe/Paris)" 1350508407
    same "$(seconds_of 2012-10-17T21:13:27Z --zone Europe/Paris)" 1350508407
    same "$(seconds_of 2017-10-15 --zone America/Sao_Paulo)" 1508036400 # no midnight that day
    fails 2 "skip that time" oid new --at '2024-03-31 02:30' --zone Europe/Paris
    fails 2 "twice" oid new --at '2024-10-27 02:30' --zone Europe/Paris
}

@test "TIME: each mistake is named" {
    while IFS='|' read -r time cause; do
        fails 2 "$cause" oid new --at "$time"
    done <<'END'
1350508407000|milliseconds
@1350508407000|milliseconds
03/04/2021|day and month is ambiguous
2021-02-30|no such day
2100-02-29|no such day
2021-13|no such month
2021-01-01T24:00|no such time of day
2021-01-01T10:00 CEST|offset
2021-01-01Tnoon|hh:mm
1969-12-31|1970 to 2106
2106-02-07T06:28:16Z|1970 to 2106
@-1|1970 to 2106
4294967296|1970 to 2106
99999999999999999999w ago|1970 to 2106
20240305|9 or 10 digits
3y ago|one of s, m, h, d and w
tomorrow|YYYY-MM-DD
|YYYY-MM-DD
END
}
