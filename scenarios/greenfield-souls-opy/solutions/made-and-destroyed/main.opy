settings {
    "main": {
        "modeName": "Soul Harvest"
    },
    "gamemodes": {
        "ffa": {
            "scoreToWin": 18
        }
    }
}

#!define MAX_SOULS 24
#!define REACH 2.5

globalvar places = []
globalvar souls = []
globalvar frenzy = false

playervar i

rule "Set up":
    disableScoring()
    hudHeader(getAllPlayers() if frenzy else [], "Frenzy!", HudPosition.TOP, 0, Color.RED, HudReeval.VISIBILITY)

rule "Supports only":
    @Event playerJoined
    eventPlayer.setAllowedHeroes(getSupportHeroes())

rule "Leave a soul":
    @Event playerDied
    createEffect(getAllPlayers(), Effect.ORB, Color.AQUA, victim.getPosition(), 1, EffectReeval.VISIBILITY)
    souls.append(getLastCreatedEntity())
    places.append(victim.getPosition())

rule "Too many souls":
    @Condition len(souls) > MAX_SOULS
    while len(souls) > MAX_SOULS:
        destroyEffect(souls[0])
        del souls[0]
        del places[0]
        wait()

rule "Take souls":
    @Event eachPlayer
    @Condition eventPlayer.isAlive()
    for eventPlayer.i in range(len(places)):
        if distance(eventPlayer.getPosition(), places[eventPlayer.i]) <= REACH:
            destroyEffect(souls[eventPlayer.i])
            del souls[eventPlayer.i]
            del places[eventPlayer.i]
            eventPlayer.addToScore(3 if frenzy else 1)
            heal(eventPlayer, null, 35)
            break
    wait(0.1)
    if ruleCondition:
        loop()

rule "Frenzy":
    @Condition isGameInProgress()
    wait(180)
    frenzy = true
