# Nothing here decides who wins.

#!define REVENGE_CHARGE 20

rule "Show the best streak":
    hudText(
        getAllPlayers(),
        null,
        "Best streak: {} by {}".format(bestStreak, bestPlayer),
        null,
        HudPosition.RIGHT,
        0,
        Color.WHITE,
        Color.AQUA,
        Color.WHITE,
        HudReeval.VISIBILITY_AND_STRING,
        SpecVisibility.DEFAULT
    )

rule "Beat the best streak":
    @Event eachPlayer
    @Condition eventPlayer.streak > bestStreak
    bestStreak = eventPlayer.streak
    bestPlayer = eventPlayer

rule "Mark the wanted player":
    createIcon(
        getAllPlayers(),
        wanted,
        Icon.SKULL,
        IconReeval.VISIBILITY_AND_POSITION,
        Color.RED,
        true
    )

rule "Remember a rival":
    @Event playerDied
    @Condition attacker != victim
    eventPlayer.rival = attacker

rule "Take revenge":
    @Event playerDealtFinalBlow
    @Condition victim == eventPlayer.rival
    eventPlayer.rival = null
    eventPlayer.setUltCharge(eventPlayer.getUltCharge() + REVENGE_CHARGE)
    smallMessage(eventPlayer, "Revenge")

/*
rule "Revenge raises the bounty":
    @Event playerDealtFinalBlow
    @Condition victim == eventPlayer.rival
    bounty += 15
*/

rule "Tip off the poor":
    @Event eachPlayer
    @Condition bounty > eventPlayer.gold
    @Condition not eventPlayer.tipped
    eventPlayer.tipped = true
    smallMessage(eventPlayer, "The bounty is worth more than your purse")

rule "Forget the tip":
    @Event eachPlayer
    @Condition bounty == 0
    eventPlayer.tipped = false
