settings {
    "main": {
        "modeName": "Soul Harvest"
    },
    "gamemodes": {
        "ffa": {
            "scoreToWin": 50
        }
    },
    "heroes": {
        "allTeams": {
            "enabledHeroes": ["ana", "baptiste", "brigitte", "illari", "juno", "kiriko", "lifeweaver", "lucio", "mercy", "moira", "zenyatta"]
        }
    }
}

enum Phase:
    WAITING,
    HARVEST,
    FRENZY

globalvar phase
globalvar startedAt
globalvar places = []
globalvar slot

playervar near
playervar points

rule "Make the 24 souls, each shown while the list reaches it":
    disableScoring()
    for slot in range(24):
        createEffect(getAllPlayers() if len(places) > evalOnce(slot) else [], Effect.SPARKLES, Color.PURPLE, places[evalOnce(slot)], 1, EffectReeval.VISIBILITY_POSITION_AND_RADIUS)

rule "The harvest begins":
    @Condition isGameInProgress()
    startedAt = getTotalTimeElapsed()
    phase = Phase.WAITING

rule "The Frenzy begins":
    @Condition phase == Phase.HARVEST
    @Condition getTotalTimeElapsed() - startedAt >= 180
    phase = Phase.FRENZY
    setObjectiveDescription(getAllPlayers(), "FRENZY: triple points", HudReeval.VISIBILITY_AND_STRING)

rule "Leave a soul":
    @Event playerDied
    places.append(eventPlayer.getPosition())
    if len(places) == 25:
        del places[0]

rule "Take souls":
    @Event eachPlayer
    while true:
        wait(0.1)
        eventPlayer.near = [place for place in places if distance(place, eventPlayer.getPosition()) < 2.5]
        if eventPlayer.isDead() or len(eventPlayer.near) == 0:
            continue
        places.remove(eventPlayer.near)
        eventPlayer.points += len(eventPlayer.near) * (1 + 2 * (1 if phase == Phase.FRENZY else 0))
        heal(eventPlayer, null, 35 * len(eventPlayer.near))

rule "Show the score":
    @Event eachPlayer
    @Condition eventPlayer.getScore() != eventPlayer.points
    eventPlayer.setScore(eventPlayer.points)
    if eventPlayer.points >= 18:
        declarePlayerVictory(eventPlayer)
